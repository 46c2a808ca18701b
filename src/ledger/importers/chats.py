"""A chat assistant's export: its ZIP, the folder that it unpacks to, or its JSON."""

import json
import re
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from ledger.domain.core.inputs import from_values
from ledger.importers.fields import Options
from ledger.importers.files import MAX_FILE_BYTES, MAX_ROWS, decoding
from ledger.service.importing.imported_conversations import conversation_item
from ledger.service.importing.imports import BadRow, ImportItem
from ledger.wire.conversations import MOST_MESSAGES, NewMessages
from ledger.wire.errors import ValidationError
from ledger.wire.time import Time

MAX_EXPORT_BYTES = 2**32
MAX_PACKING = 100
"""How many times its own size a ZIP may unpack to, unless that is a small amount."""

_SMALL_BYTES = 2**25
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
"""With the others, `zipfile` unpacks all that there is, whatever size an entry states."""
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    struct.error,
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
)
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

    `turns` are those of the branch that the user kept, oldest first.
    """

    id: str | None
    title: str | None
    began: Time | None
    turns: list[ImportedTurn]


ChatReader = Callable[[Any, Options], Chat]


@dataclass
class ChatExport:
    path: Path
    encoding: str
    warnings: list[str] = field(default_factory=list)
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
        if self.path.is_dir():
            paths = [*self.path.glob("*"), *self.path.glob("*/*")]
            yield from self._files(
                self._chosen({str(path): path for path in paths if path.is_file()})
            )
        elif is_zip(self.path):
            yield from self._entries()
        else:
            yield from self._files([self.path])

    def _files(self, paths: list[Path]) -> Iterator[tuple[str, str]]:
        self._check_sizes({path.name: path.stat().st_size for path in paths})
        for path in paths:
            yield path.name, self._text(path.name, path.read_bytes())

    def _entries(self) -> Iterator[tuple[str, str]]:
        with self._unpacking():
            archive = zipfile.ZipFile(self.path)
        with archive:
            entries = self._chosen({entry.filename: entry for entry in archive.infolist()})
            self._check_sizes({entry.filename: entry.file_size for entry in entries})
            self._check_packing(entries)
            for entry in entries:
                yield entry.filename, self._text(entry.filename, self._unpacked(archive, entry))

    def _chosen(self, files: Mapping[str, Any]) -> list[Any]:
        paths = {name: PurePosixPath(name.replace("\\", "/")) for name in sorted(files)}
        names = [name for name, path in paths.items() if _DOCUMENT_NAME.fullmatch(path.name)]
        if not names:
            raise ValidationError(
                f"{self.path.name} has no conversations.json, as ChatGPT's and Claude's exports do"
            )
        if len({paths[name].parent for name in names}) > 1:
            raise ValidationError(f"{self.path.name} holds several exports; import each by itself")
        return [files[name] for name in names]

    def _check_sizes(self, sizes: Mapping[str, int]) -> None:
        for name, size in sizes.items():
            if size > MAX_FILE_BYTES:
                raise ValidationError(f"{name} is over {MAX_FILE_BYTES >> 20:,} MiB, the limit")
        if sum(sizes.values()) > MAX_EXPORT_BYTES:
            raise ValidationError(
                f"{self.path.name} has over {MAX_EXPORT_BYTES >> 20:,} MiB of conversations, "
                "the limit; import its files one at a time"
            )

    def _check_packing(self, entries: list[zipfile.ZipInfo]) -> None:
        advice = "if you trust it, unpack it and import the folder"
        if any(entry.compress_type not in _METHODS for entry in entries):
            raise ValidationError(f"{self.path.name} is damaged or not packed as usual; {advice}")
        most = max(_SMALL_BYTES, MAX_PACKING * self.path.stat().st_size)
        if sum(entry.file_size for entry in entries) > most:
            raise ValidationError(
                f"{self.path.name} unpacks to over {MAX_PACKING} times its size; {advice}"
            )

    def _unpacked(self, archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
        """No more than the size that the entry states, which may be false."""
        with self._unpacking(), archive.open(entry) as file:
            return file.read(entry.file_size + 1)

    def _text(self, name: str, data: bytes) -> str:
        with decoding(name, self.encoding):
            return data.decode(self.encoding)

    @contextmanager
    def _unpacking(self) -> Iterator[None]:
        try:
            yield
        except _DAMAGE as error:
            raise ValidationError(
                f"{self.path.name} cannot be unpacked ({error}); download it again"
            ) from None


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
            requests = _requests(reader(conversation, options), system, options)
            yield from [conversation_item(number, request) for request in requests]
        except ValidationError as error:
            yield BadRow(number, str(error))


def _requests(chat: Chat, system: str, options: Options) -> Iterator[NewMessages]:
    """A turn with no time has that of the turn before."""
    messages, time = [], chat.began
    for said in chat.turns:
        if (text := _storable(said.text)).strip():
            time = said.time or time
            messages.append(
                {"role": said.role, "content": text, "id": said.id, "occurred_at": time}
            )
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
