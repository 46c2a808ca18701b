"""What a tool is: a function whose signature gives the schema, and whose docstring the text."""

import inspect
import json
from collections.abc import Callable, Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal

import pydantic
from pydantic import BeforeValidator, ConfigDict, Field
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from ledger.mcp.sessions import HANDLE, Session
from ledger.wire.common import ID_PATTERN
from ledger.wire.errors import ValidationError

ToolEffect = Literal["reads", "session", "adds", "changes", "removes"]
"""What a tool does to the store. `session` changes only the conversation's own state."""

_STRICT = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)
_MAY_BE_EMPTY = ("project", "value")
"""Arguments for which "" has a meaning: no project, and an empty note."""


def _is_blank(name: str, value: object) -> bool:
    return value is None or (value == "" and name not in _MAY_BE_EMPTY)


def _unpacked(value: object) -> object:
    """Some clients send a list as JSON text. Text is unpacked only where a list is due."""
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


Texts = Annotated[list[str], BeforeValidator(_unpacked)]
Word = Annotated[str, Field(min_length=1)]
Chance = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=1, le=1000)]
RecordId = Annotated[str, Field(pattern=f"^{ID_PATTERN}$")]


def about(description: str) -> Any:
    return Field(description=description)


_Handle = Annotated[str | None, about("This chat's handle.")]


class _PlainSchema(GenerateJsonSchema):
    """Writes a tool's JSON schema in its simplest form.

    Some clients cannot follow `anyOf`, and every word of a schema takes room in a prompt.
    """

    def nullable_schema(self, schema: Any) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        return {k: v for k, v in super().default_schema(schema).items() if v is not None}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


@dataclass(frozen=True)
class Tool:
    """One that `has_state` takes a conversation's handle, and obeys capture control."""

    function: Callable[..., str]
    title: str
    effect: ToolEffect
    has_state: bool = True

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def description(self) -> str:
        return " ".join((self.function.__doc__ or "").split())

    @property
    def needs_capture(self) -> bool:
        """A user can always take something back."""
        return self.has_state and self.effect in ("adds", "changes")

    @cached_property
    def arguments(self) -> type[pydantic.BaseModel]:
        _session, *parameters = inspect.signature(self.function).parameters.values()
        fields: dict[str, Any] = {
            one.name: (one.annotation, ... if one.default is one.empty else one.default)
            for one in parameters
        }
        if self.has_state:
            fields[HANDLE] = (_Handle, None)
        return pydantic.create_model(self.name, __config__=_STRICT, **fields)

    @property
    def schema(self) -> JsonSchemaValue:
        schema = self.arguments.model_json_schema(schema_generator=_PlainSchema)
        del schema["title"]
        return schema

    def parse(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Null for an optional argument means left out. So does "", which a blank form sends."""
        optional = {k for k, one in self.arguments.model_fields.items() if not one.is_required()}
        given = {
            name: value
            for name, value in arguments.items()
            if not (name in optional and _is_blank(name, value))
        }
        try:
            return dict(self.arguments.model_validate(given))
        except pydantic.ValidationError as error:
            faults = (
                f"{'.'.join(map(str, e['loc']))[:64]}: {e['msg']}" for e in error.errors()[:5]
            )
            raise ValidationError("; ".join(faults)) from None

    def run(self, session: Session, given: Mapping[str, Any]) -> str:
        if self.needs_capture:
            # Only a tool that changes something takes a project to write in.
            session.require_capture(given.get("project") if self.effect == "changes" else None)
        with session.changing() if self.effect == "session" else nullcontext():
            return self.function(session, **given)


def tool(
    title: str, effect: ToolEffect, *, has_state: bool = True
) -> Callable[[Callable[..., str]], Tool]:
    return lambda function: Tool(function, title, effect, has_state)
