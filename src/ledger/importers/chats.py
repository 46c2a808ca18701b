"""A chat assistant's export: its ZIP, the folder that it unpacks to, or its JSON."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ledger.domain.core.inputs import from_values
from ledger.importers import archives
from ledger.importers.archives import Member
from ledger.importers.fields import Options
from ledger.importers.files import MAX_FILE_BYTES, MAX_ROWS, decoding
from ledger.service.importing.imported_conversations import conversation_item
from ledger.service.importing.imports import BadRow, ImportItem
from ledger.wire.conversations import MOST_MESSAGES, NewMessages
from ledger.wire.errors import ValidationError
from ledger.wire.time import Time

MAX_EXPORT_BYTES = 2**32
MAX_INNER_ZIPS = 100

# Why something is left out, as the report says it.
OTHER_BRANCH = "messages on other branches"
HIDDEN = "hidden messages"
NO_TEXT = "messages without text"
TOOL_USE = "tool calls and results"
REASONING = "reasoning"
ATTACHMENT = "images, files and widgets"
PASTED = "pasted texts"
NO_TURNS = "conversations without turns"

_INNER_ZIP_NAME = re.compile(r"conversations.*\.zip", re.IGNORECASE)
_DOCUMENT_NAME = re.compile(r"conversations(-\d+)?\.json", re.IGNORECASE)
_SPACE = re.compile(r"[\s\ufeff]*")
# A reply that was cut off can end in half an emoji, and nobody can mend an export by hand.
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


class ImportedTurn(NamedTuple):
    id: str | None
    role: str
    text: str
    time: Time | None


class Chat(NamedTuple):
    """One conversation of an export.

    `turns` are those of the branch that the user kept, oldest first. `left_out` counts the rest,
    by its reason.
    """

    id: str | None
    title: str | None
    began: Time | None
    turns: list[ImportedTurn]
    left_out: Counter[str]


ChatReader = Callable[[Any, Options], Chat]


@dataclass
class ChatExport:
    path: Path
    encoding: str
    warnings: list[str] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)
    unit = "conversation"

    def conversations(self) -> Iterator[Any]:
        """A large export has several documents. One is in memory at a time."""
        count = 0
        for name, text in self._documents():
            try:
                for conversation in _values(text):
                    if (count := count + 1) > MAX_ROWS:
                        break
                    yield conversation
            except (ValueError, RecursionError) as error:
                raise ValidationError(f"{name} is not valid JSON ({error})") from None
            if count > MAX_ROWS:
                raise ValidationError(
                    f"{self.path.name} has over {MAX_ROWS:,} conversations, the limit"
                )
        if not count:
            raise ValidationError(f"{self.path.name} has no conversations")

    def _documents(self) -> Iterator[tuple[str, str]]:
        with ExitStack() as opened:
            for document in self._found(opened):
                with decoding(document.path.name, self.encoding):
                    text = document.read().decode(self.encoding)
                yield document.path.name, text

    def _found(self, opened: ExitStack) -> list[Member]:
        """The documents, if they are within the limits."""
        if self.path.is_dir():
            members = [archives.on_disk(path) for path in _files_in(self.path)]
            size_on_disk = sum(member.size for member in members)
        elif is_zip(self.path):
            members = archives.inside(archives.on_disk(self.path), opened)
            size_on_disk = self.path.stat().st_size
        else:
            return self._checked_sizes([archives.on_disk(self.path)])
        documents = self._named(members, _DOCUMENT_NAME)
        if not documents:
            # OpenAI's Privacy Portal gives a ZIP of ZIPs, and some of those have conversations.
            inner = self._named(members, _INNER_ZIP_NAME)
            if len(inner) > MAX_INNER_ZIPS:
                raise ValidationError(f"{self.path.name} has over {MAX_INNER_ZIPS} ZIPs, the limit")
            archives.check_packing(inner, self.path.name, size_on_disk)
            for archive in inner:
                documents += self._named(archives.inside(archive, opened), _DOCUMENT_NAME)
        if not documents:
            zips = [member.path.name for member in members if member.path.suffix.lower() == ".zip"]
            raise ValidationError(
                f"{self.path.name} has no conversations.json, as ChatGPT's and Claude's exports do"
                + (f"; if a ZIP in it does, such as {zips[0]}, import that" if zips else "")
            )
        archives.check_packing(self._checked_sizes(documents), self.path.name, size_on_disk)
        return documents

    def _named(self, members: list[Member], name: re.Pattern[str]) -> list[Member]:
        found = {member.path: member for member in members if name.fullmatch(member.path.name)}
        if len({path.parent for path in found}) > 1:
            raise ValidationError(f"{self.path.name} holds several exports; import each by itself")
        return [found[path] for path in sorted(found)]

    def _checked_sizes(self, documents: list[Member]) -> list[Member]:
        for document in documents:
            if document.size > MAX_FILE_BYTES:
                raise ValidationError(
                    f"{document.path.name} is over {MAX_FILE_BYTES >> 20:,} MiB, the limit"
                )
        if sum(document.size for document in documents) > MAX_EXPORT_BYTES:
            raise ValidationError(
                f"{self.path.name} has over {MAX_EXPORT_BYTES >> 20:,} MiB of conversations, "
                "the limit; import its files one at a time"
            )
        return documents


def is_unpacked(folder: Path) -> bool:
    """Whether it is what an export unpacks to."""
    names = (path.name for path in _files_in(folder))
    return any(_DOCUMENT_NAME.fullmatch(name) or _INNER_ZIP_NAME.fullmatch(name) for name in names)


def _files_in(folder: Path) -> Iterator[Path]:
    paths = (path for where in ("*", "*/*", "*/*/*.zip") for path in folder.glob(where))
    return (path for path in paths if path.is_file())


def is_zip(path: Path) -> bool:
    """By its start, so that a download that was cut short is one too."""
    with path.open("rb") as file:
        return file.read(4) in (b"PK\3\4", b"PK\5\6")


def branch(parents: Mapping[str, str | None], leaf: str | None) -> list[str]:
    """The way from the root to a leaf."""
    way: dict[str, None] = {}
    while leaf is not None and leaf in parents:
        if leaf in way:
            raise ValidationError(f"the message {leaf[:64]!r} is its own ancestor")
        way[leaf], leaf = None, parents[leaf]
    return list(way)[::-1]


def read(
    export: ChatExport, system: str, reader: ChatReader, options: Options
) -> Iterator[ImportItem | BadRow]:
    if options.user_id is None:
        export.warnings.append("Without --user, these turns are no user's, and yield no facts.")
    for number, conversation in enumerate(export.conversations(), 1):
        try:
            chat = reader(conversation, options)
            requests = list(_requests(chat, system, options))
            export.left_out += chat.left_out + Counter({NO_TURNS: int(not requests)})
            yield from (conversation_item(number, request) for request in requests)
        except ValidationError as error:
            yield BadRow(number, str(error))


def _requests(chat: Chat, system: str, options: Options) -> Iterator[NewMessages]:
    """A turn with no time has that of the turn before."""
    messages, time = [], chat.began
    for said in chat.turns:
        text, time = _storable(said.text), said.time or time
        messages.append({"role": said.role, "content": text, "id": said.id, "occurred_at": time})
    if messages and not (chat.id or messages[0]["id"]):
        raise ValidationError("has no id")
    for start in range(0, len(messages), MOST_MESSAGES):
        fields = {
            "messages": messages[start : start + MOST_MESSAGES],
            "thread": chat.id or messages[0]["id"],
            "extract": False,
            "metadata": {system: {"title": chat.title and _storable(chat.title)}},
        }
        yield from_values(NewMessages, options.owned(fields))


def _storable(text: str) -> str:
    return _UNSTORABLE.sub("\ufffd", text)


def _values(text: str) -> Iterator[Any]:
    """The items of a list, or values in a row. Parsed all at once, they take ten times the room."""
    decode = json.JSONDecoder().raw_decode

    def past_space(start: int) -> int:
        space = _SPACE.match(text, start)
        return space.end() if space else start

    at = past_space(0)
    while at < len(text):
        if text[at] != "[":
            value, at = decode(text, at)
            yield value
        else:
            at = past_space(at + 1)
            while not text.startswith("]", at):
                value, at = decode(text, at)
                yield value
                at = past_space(at)
                if text.startswith(",", at):
                    at = past_space(at + 1)
                elif not text.startswith("]", at):
                    raise json.JSONDecodeError("Expecting ',' or ']'", text, at)
            at += 1
        at = past_space(at)
