"""Messages as OpenAI, Anthropic and LangChain shape them, turned into the route's own.

They are read by their fields, so none of those packages is imported.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ledger.domain.conversations.conversations import TEXT_PARTS, text_of
from ledger.wire.errors import ValidationError

Messages = str | Mapping[str, Any] | Iterable[Any] | object
"""A user's text, one message, or messages from the oldest on."""

_KEPT = ("id", "name", "occurred_at", "user_id")
_OF_A_REPLY = ("evidence", "seen_position", "model")
# OpenAI's Agents SDK gives this id to every reply that a provider gave none.
_PLACEHOLDER_ID = "__fake_id__"
_LANGCHAIN_SUMMARY = "Here is a summary of the conversation to date:\n"
_ROLES = {
    "user": "user",
    "assistant": "assistant",
    "human": "user",
    "HumanMessageChunk": "user",
    "ai": "assistant",
    "AIMessageChunk": "assistant",
}


def messages_of(given: Messages) -> list[dict[str, Any]]:
    # A pydantic model can be iterated too.
    is_one = isinstance(given, str | bytes | Mapping) or hasattr(given, "content")
    is_pair = isinstance(given, tuple) and len(given) == 2 and given[0] in (*_ROLES, "system")
    many = given if isinstance(given, Iterable) and not is_one and not is_pair else [given]
    return [_message(_unwrapped(one), f"messages[{index}]") for index, one in enumerate(many)]


def _unwrapped(given: object) -> object:
    """LangChain also writes a message as a pair, and has two ways to serialise one."""
    match given:
        case {"role": _}:
            return given
        case str():
            return {"role": "user", "content": given}
        case [str() as role, content]:
            return {"role": role, "content": content}
        case {"type": str() as kind, "data": Mapping() as fields}:
            return {"type": kind, **fields}
        case {"type": "constructor", "kwargs": Mapping() as fields}:
            return fields
    return given


def _message(given: object, field: str) -> dict[str, Any]:
    """What is not stored is sent as its role alone, to be counted."""
    read = _reader(given)
    role, kind, content = read("role"), read("type"), read("content")
    if not isinstance(role or kind, str) or (not role and kind in ("message", *TEXT_PARTS)):
        raise ValidationError(
            f"is not a message: this {type(given).__name__} has no role", field=field
        )
    if not role and kind not in _ROLES:
        # LangChain's other types, and the calls, results and reasoning among OpenAI's items.
        return {"role": "tool"}
    role = _ROLES.get(role or kind, role)
    if role not in ("user", "assistant"):
        return {"role": role}
    if role == "user" and isinstance(given, Mapping) and "content" not in given:
        raise ValidationError("has no `content`", field=field)
    if any(map(_reader(content), ("type", "text"))):
        content = [content]
    if not isinstance(content, str | bytes | Mapping) and isinstance(content, Iterable):
        content = text_of([_part(one) for one in content])
    if _is_from_langchain_itself(read("additional_kwargs"), content):
        return {"role": "system"}
    names = (*_KEPT, *_OF_A_REPLY) if role == "assistant" else _KEPT
    kept = {name: value for name in names if (value := read(name)) not in (None, "")}
    if type(kept.get("id")) is int:
        kept["id"] = str(kept["id"])
    if kept.get("id") == _PLACEHOLDER_ID:
        del kept["id"]
    return {"role": role, "content": content, **kept}


def _is_from_langchain_itself(extras: object, content: object) -> bool:
    """It marks its summaries and notices. A summary loses the mark when it is converted."""
    if isinstance(extras, Mapping) and extras.get("lc_source"):
        return True
    return isinstance(content, str) and content.startswith(_LANGCHAIN_SUMMARY)


def _part(given: object) -> str | dict[str, Any]:
    if isinstance(given, str):
        return given
    read = _reader(given)
    return {"type": read("type") or "text", "text": read("text")}


def _reader(given: object) -> Callable[[str], Any]:
    return given.get if isinstance(given, Mapping) else lambda name: getattr(given, name, None)
