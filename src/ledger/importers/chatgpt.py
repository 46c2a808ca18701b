"""A conversation of ChatGPT's export: a tree of messages, and the leaf that was last shown."""

import re
from typing import Any

from msgspec import Struct

from ledger.domain.core.inputs import from_values
from ledger.importers.chats import Chat, ImportedTurn, branch
from ledger.importers.fields import Options
from ledger.wire.errors import ValidationError
from ledger.wire.time import Time

_SHOWN = ("text", "multimodal_text")
# Its citations are marked by characters of private use, and refer to nothing in the export.
_CITATION = re.compile(r" ?\ue200\w*cite\ue202[^\ue200\ue201]*\ue201")
_MILLISECONDS_FROM = 1e11

_When = float | str | None


class _Author(Struct):
    role: str


class _Content(Struct):
    content_type: str = "text"
    parts: list[Any] | None = None


class _Message(Struct):
    """One message of the file. One with another `recipient` than `all` calls a tool."""

    author: _Author
    content: _Content | None = None
    create_time: _When = None
    recipient: str | None = None
    metadata: dict[str, Any] | None = None


class _Node(Struct):
    message: _Message | None = None
    parent: str | None = None


class _Conversation(Struct):
    mapping: dict[str, _Node] | None = None
    current_node: str | None = None
    conversation_id: str | None = None
    id: str | None = None
    title: str | None = None
    create_time: _When = None


def fits(fields: dict[str, Any]) -> bool:
    return "mapping" in fields and not fields.keys().isdisjoint(("current_node", "title"))


def read(fields: Any, options: Options) -> Chat:
    chat = from_values(_Conversation, fields)
    if "chat_messages" in fields or fields.keys().isdisjoint(("mapping", "title")):
        raise ValidationError("is not one of ChatGPT's conversations")
    nodes = chat.mapping or {}
    leaf = chat.current_node if chat.current_node in nodes else _latest_leaf(nodes, options)
    turns = [
        ImportedTurn(name, message.author.role, _text(message), _time(message.create_time, options))
        for name in branch({name: node.parent for name, node in nodes.items()}, leaf)
        if (message := nodes[name].message) and message.author.role in ("user", "assistant")
    ]
    began = _time(chat.create_time, options)
    return Chat(chat.conversation_id or chat.id, chat.title, began, turns)


def _latest_leaf(nodes: dict[str, _Node], options: Options) -> str | None:
    def micros(name: str) -> int:
        time = _time(message.create_time, options) if (message := nodes[name].message) else None
        return time.micros if time else 0

    parents = {node.parent for node in nodes.values()}
    return max((name for name in reversed(nodes) if name not in parents), key=micros, default=None)


def _text(message: _Message) -> str:
    """Reasoning, code that was run and custom instructions are of other types, or hidden."""
    content, is_call = message.content, message.recipient not in (None, "all")
    is_hidden = (message.metadata or {}).get("is_visually_hidden_from_conversation")
    if content is None or content.content_type not in _SHOWN or is_call or is_hidden:
        return ""
    # What was spoken is an object with a text, and an image is one without.
    texts = (part.get("text") if isinstance(part, dict) else part for part in content.parts or ())
    return _CITATION.sub("", "\n".join(text for text in texts if text and isinstance(text, str)))


def _time(given: _When, options: Options) -> Time | None:
    if not given or isinstance(given, str):
        return options.time(given or None, "create_time")
    try:
        return Time.from_micros(round(given * (1e3 if given > _MILLISECONDS_FROM else 1e6)))
    except (ValueError, OverflowError):
        raise ValidationError(f"{given} is no time", field="create_time") from None
