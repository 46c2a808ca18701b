"""A conversation of Claude's export: a list of messages, which in newer ones name their parents."""

import re
from collections import Counter
from typing import Any, Literal

from msgspec import Struct

from ledger.domain.conversations.conversations import text_of
from ledger.domain.core.inputs import from_values
from ledger.importers import chats
from ledger.importers.chats import Chat, ImportedTurn, branch
from ledger.importers.fields import Options
from ledger.wire.conversations import Content

_ROLES = {"human": "user", "assistant": "assistant"}
_SPOKEN = ("text", "voice_note")
_REASONS = {
    "thinking": chats.REASONING,
    "tool_use": chats.TOOL_USE,
    "tool_result": chats.TOOL_USE,
    "image": chats.ATTACHMENT,
}
# Older exports have it within the text. After a backtick, the tag is only being talked about.
_INLINE_THINKING = re.compile(r"(?<!`)<antThinking>.*?(?:</antThinking>\s*|\Z)", re.I | re.DOTALL)


class _File(Struct):
    file_name: str | None = None


class _Message(Struct):
    """One message of the file.

    `text` may have the model's thinking, and notices of tools. Old exports lack `content`.
    """

    sender: Literal["human", "assistant"]
    uuid: str | None = None
    text: str | None = None
    content: Content = None
    attachments: list[_File] | None = None
    files: list[_File] | None = None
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
    kept = _kept(chat, options)
    left_out = Counter({chats.OTHER_BRANCH: len(chat.chat_messages or ()) - len(kept)})
    turns = []
    for message in kept:
        text, rest = _text(message)
        left_out.update(rest if text or rest else [chats.NO_TEXT])
        if text:
            time = options.time(message.created_at, "created_at")
            turns.append(ImportedTurn(message.uuid, _ROLES[message.sender], text, time))
    return Chat(chat.uuid, chat.name, options.time(chat.created_at, "created_at"), turns, left_out)


def _text(message: _Message) -> tuple[str, list[str]]:
    """What was said, and for each other part, why it is left out."""
    said: list[str | dict[str, Any]] = []
    rest = []
    content = message.content or message.text or []
    for part in content if isinstance(content, list) else [content]:
        kind = "text" if isinstance(part, str) else str(part.get("type", "text"))
        if kind in _SPOKEN:
            said.append(part if isinstance(part, str) else {"text": part.get("text")})
        elif kind in _REASONS:
            rest.append(_REASONS[kind])
        else:
            rest.append(f"parts of the type {kind[:40]!r}")
    text = text_of(said)
    if message.sender == "assistant":
        text, thoughts = _INLINE_THINKING.subn("", text)
        rest += [chats.REASONING] * thoughts
    # What was pasted is an attachment without a name. `files` can list a named one again.
    named = {file.file_name for file in message.attachments or ()}
    files = [file for file in message.files or () if file.file_name not in named]
    rest += [chats.ATTACHMENT] * len(files)
    rest += [
        chats.ATTACHMENT if file.file_name else chats.PASTED for file in message.attachments or ()
    ]
    return text.strip(), rest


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
