"""A conversation of ChatGPT's export: a tree of messages, and the leaf that was last shown."""

from collections import Counter
from typing import Any

from msgspec import Struct

from ledger.domain.core.inputs import from_values
from ledger.importers import chats
from ledger.importers.chatgpt_markers import without_markers
from ledger.importers.chats import Chat, ImportedTurn, branch
from ledger.importers.fields import Options
from ledger.wire.errors import ValidationError
from ledger.wire.time import Time

_SHOWN = ("text", "multimodal_text")
_THOUGHTS = ("thoughts", "reasoning_recap")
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
    kept = dict.fromkeys(branch({name: node.parent for name, node in nodes.items()}, leaf))
    left_out = Counter(
        chats.OTHER_BRANCH for name, node in nodes.items() if node.message and name not in kept
    )
    turns = []
    for name in kept:
        if (message := nodes[name].message) and (text := _text(message, left_out)):
            time = _time(message.create_time, options)
            turns.append(ImportedTurn(name, message.author.role, text, time))
    began = _time(chat.create_time, options)
    return Chat(chat.conversation_id or chat.id, chat.title, began, turns, left_out)


def _latest_leaf(nodes: dict[str, _Node], options: Options) -> str | None:
    def micros(name: str) -> int:
        time = _time(message.create_time, options) if (message := nodes[name].message) else None
        return time.micros if time else 0

    parents = {node.parent for node in nodes.values()}
    leaves = [name for name in reversed(nodes) if name not in parents]
    return max(leaves or nodes, key=micros, default=None)


def _text(message: _Message, left_out: Counter[str]) -> str | None:
    """What was said, if anything. The rest is counted."""
    role, content = message.author.role, message.content or _Content()
    if role == "system" and not any(content.parts or ()):
        return None  # Every conversation begins with such a message, and it holds nothing.
    if reason := _why_not_a_turn(message, content):
        left_out[reason] += 1
        return None
    # What was spoken is an object with a text, and an image is one without.
    parts = [part.get("text") if isinstance(part, dict) else part for part in content.parts or ()]
    text = "\n".join(part for part in parts if part and isinstance(part, str))
    text, widgets = without_markers(text) if role == "assistant" else (text, 0)
    # An uploaded image is both a part and an attachment.
    attached = (message.metadata or {}).get("attachments")
    files = max(parts.count(None), len(attached) if isinstance(attached, list) else 0)
    left_out[chats.ATTACHMENT] += files + widgets
    if text.strip():
        return text
    left_out[chats.NO_TEXT] += not (files or widgets)
    return None


def _why_not_a_turn(message: _Message, content: _Content) -> str | None:
    role, metadata = message.author.role, message.metadata or {}
    if role == "system" or metadata.get("is_visually_hidden_from_conversation"):
        return chats.HIDDEN
    if role not in ("user", "assistant") or message.recipient not in (None, "all"):
        return chats.TOOL_USE
    if content.content_type in _THOUGHTS:
        return chats.REASONING
    return None if content.content_type in _SHOWN else chats.NO_TEXT


def _time(given: _When, options: Options) -> Time | None:
    if not given or isinstance(given, str):
        return options.time(given or None, "create_time")
    try:
        return Time.from_micros(round(given * (1e3 if given > _MILLISECONDS_FROM else 1e6)))
    except (ValueError, OverflowError):
        raise ValidationError(f"{given} is no time", field="create_time") from None
