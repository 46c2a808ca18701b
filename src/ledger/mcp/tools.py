"""A tool is a function of a session. Its signature gives the schema, and its docstring the text."""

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

from ledger.mcp.sessions import Session
from ledger.wire.common import ID_PATTERN
from ledger.wire.errors import ForbiddenError, ValidationError

Effect = Literal["reads", "session", "adds", "changes", "removes"]
"""What a tool does to the store. `session` changes only the connection's own state."""

_STRICT = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)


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


class _PlainSchema(GenerateJsonSchema):
    """Some clients cannot follow `anyOf`, and every word of a schema takes room in a prompt."""

    def nullable_schema(self, schema: Any) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        return {k: v for k, v in super().default_schema(schema).items() if v is not None}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


@dataclass(frozen=True)
class Tool:
    function: Callable[..., str]
    title: str
    effect: Effect

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def description(self) -> str:
        return " ".join((self.function.__doc__ or "").split())

    @property
    def needs_capture(self) -> bool:
        """A user can always take something back."""
        return self.effect in ("adds", "changes")

    @cached_property
    def arguments(self) -> type[pydantic.BaseModel]:
        _session, *parameters = inspect.signature(self.function).parameters.values()
        fields: dict[str, Any] = {
            one.name: (one.annotation, ... if one.default is one.empty else one.default)
            for one in parameters
        }
        return pydantic.create_model(self.name, __config__=_STRICT, **fields)

    @property
    def schema(self) -> JsonSchemaValue:
        return self.arguments.model_json_schema(schema_generator=_PlainSchema)

    def call(self, session: Session, arguments: Mapping[str, Any]) -> str:
        try:
            given = self.arguments.model_validate(arguments)
        except pydantic.ValidationError as error:
            faults = (
                f"{'.'.join(map(str, e['loc']))[:64]}: {e['msg']}" for e in error.errors()[:5]
            )
            raise ValidationError("; ".join(faults)) from None
        if self.needs_capture and not session.state.capture.is_on:
            raise ForbiddenError(
                f"Nothing was written. {session.capture_status()} Tell the user, and call "
                "ko_resume only if they ask for it."
            )
        with session.changing() if self.effect == "session" else nullcontext():
            return self.function(session, **dict(given))


def tool(title: str, effect: Effect) -> Callable[[Callable[..., str]], Tool]:
    return lambda function: Tool(function, title, effect)
