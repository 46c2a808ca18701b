"""A conversation of Claude's export: a list of messages, which in newer ones name their parents."""

from typing import Any, Literal

from msgspec import Struct

from ledger.domain.conversations.conversations import text_of
from ledger.domain.core.inputs import from_values
from ledger.importers.chats import Chat, ImportedTurn, branch
from ledger.importers.fields import Options
from ledger.wire.conversations import Content

_ROLES = {"human": "user", "assistant": "assistant"}


class _Message(Struct):
    """One message of the file.

    `text` may have the model's thinking, and notices of tools. Old exports lack `content`.
    """

    sender: Literal["human", "assistant"]
    uuid: str | None = None
    text: str | None = None
    content: Content = None
    created_at: str | None = None
    parent_message_uuid: str | None = None


class _Conversation(Struct):
    chat_messages: list[_Message] | None
    uuid: str | None = None
    name: str | None = None
    created_at: str | None = None
    current_leaf_message_uuid: str | None = None


def fits(fields: dict[str, Any]) -> bool:
    return "chat_messages" in fields


def read(fields: Any, options: Options) -> Chat:
    chat = from_values(_Conversation, fields)
    turns = [
        ImportedTurn(
            message.uuid,
            _ROLES[message.sender],
            text_of(message.content or message.text).strip(),
            options.time(message.created_at, "created_at"),
        )
        for message in _kept(chat, options)
    ]
    return Chat(chat.uuid, chat.name, options.time(chat.created_at, "created_at"), turns)


def _kept(chat: _Conversation, options: Options) -> list[_Message]:
    """Unless the export names the leaf, the kept branch is the one that was last written to."""
    messages = chat.chat_messages or []
    by_id = {one.uuid: one for one in messages if one.uuid}
    if not any(one.parent_message_uuid in by_id for one in messages):
        return messages
    parents = {
        name: by_id[name].parent_message_uuid or before
        for before, name in zip([None, *by_id], by_id, strict=False)
    }

    def micros(name: str) -> int:
        time = options.time(by_id[name].created_at, "created_at")
        return time.micros if time else 0

    leaf = chat.current_leaf_message_uuid
    if leaf not in by_id:
        inner = set(parents.values())
        leaves = [name for name in reversed(by_id) if name not in inner]
        leaf = max(leaves or by_id, key=micros)
    return [by_id[name] for name in branch(parents, leaf)]
