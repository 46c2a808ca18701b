"""Claude Code's transcripts, as knowledge objects or as messages: `<folder>/<project>/*.jsonl`."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, field

from ledger.domain.core.inputs import Limits, check
from ledger.domain.knowledge.capture import project_of
from ledger.domain.knowledge.knowledge import BOOTSTRAP_THREAD
from ledger.domain.knowledge.statements import statements_in
from ledger.importers.harness_text import typed_part
from ledger.wire.conversations import Message, MessageRole, NewMessages
from ledger.wire.errors import ValidationError
from ledger.wire.knowledge import NewKnowledge
from ledger.wire.secrets import mask
from ledger.wire.time import Time

_CONFIDENCE = 0.5
_CHUNK_MESSAGES = 50


class _Block(Struct):
    type: str = ""
    text: Any = None


class _Message(Struct):
    content: str | list[_Block] | None = None
    model: Any = None


class _Line(Struct, rename="camel"):
    """One line of a transcript.

    The fields from `origin` on mark text that the harness or another agent wrote.
    """

    type: str = ""
    message: _Message | str | None = None
    cwd: str | None = None
    timestamp: Any = None
    uuid: Any = None
    origin: Any = None
    is_meta: bool | None = None
    is_sidechain: bool | None = None
    is_compact_summary: bool | None = None


class Harvest(Struct):
    """What was found in a folder of transcripts.

    `items` are oldest first. `unreadable` has each broken line or file, and why.
    """

    files: int = 0
    messages: int = 0
    items: list[NewKnowledge] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)


_decode = msgspec.json.Decoder(_Line).decode


def read(path: Path, limits: Limits) -> Harvest:
    """`path` is a folder of projects, one project's folder, or one transcript."""
    harvest = Harvest()
    found: list[tuple[str, NewKnowledge]] = []
    for file in _files(path):
        try:
            found += _read_file(file, limits, harvest)
            harvest.files += 1
        except OSError as error:
            harvest.unreadable.append(f"{file}: {error.strerror}")
    # Of two sentences with one key, the later stands.
    found.sort(key=lambda one: one[0])
    latest = {(item.project, item.subject, item.predicate): item for _time, item in found}
    harvest.items = list(latest.values())
    return harvest


def requests(path: Path, limits: Limits, harvest: Harvest) -> Iterator[NewMessages]:
    """Each transcript as a thread, a few messages at a time. It counts them in `harvest`."""
    for file in _files(path):
        try:
            project, messages = _conversation(file, limits, harvest.unreadable)
        except OSError as error:
            harvest.unreadable.append(f"{file}: {error.strerror}")
            continue
        harvest.files += 1
        harvest.messages += len(messages)
        for start in range(0, len(messages), _CHUNK_MESSAGES):
            chunk = messages[start : start + _CHUNK_MESSAGES]
            yield NewMessages(messages=chunk, thread=BOOTSTRAP_THREAD + file.stem, project=project)


def _files(path: Path) -> list[Path]:
    files = [path] if path.is_file() else [*path.glob("*.jsonl"), *path.glob("*/*.jsonl")]
    return sorted(one.absolute() for one in files)


def _conversation(
    file: Path, limits: Limits, unreadable: list[str]
) -> tuple[str | None, list[Message]]:
    """Secrets are masked here, so that they do not leave this machine."""
    messages, project = [], None
    for number, line in _lines(file, unreadable):
        project = project or project_of(line.cwd or "")
        text, _count = mask(_text(line))
        if line.type not in ("user", "assistant") or not text.strip():
            continue
        role: MessageRole = "user" if line.type == "user" else "assistant"
        message = Message(
            role=role, content=text, id=str(line.uuid or f"{file.parent.name}:{number}")
        )
        with suppress(ValueError):
            message.occurred_at = Time.of(line.timestamp)
        try:
            check(message, limits)
        except ValidationError as error:
            unreadable.append(f"{file}:{number}: {error}")
        else:
            messages.append(message)
    return project or file.parent.name or None, messages


def _read_file(file: Path, limits: Limits, harvest: Harvest) -> Iterator[tuple[str, NewKnowledge]]:
    found, project, unreadable = [], None, harvest.unreadable
    for number, line in _lines(file, unreadable):
        project = project_of(line.cwd or "") or project
        if line.type not in ("user", "assistant"):
            continue
        harvest.messages += bool(_text(line).strip())
        for said in statements_in(_text(line), "user" if line.type == "user" else "assistant"):
            item = NewKnowledge(
                subject=said.subject,
                predicate=said.predicate,
                object_value=said.sentence,
                project=project,
                ko_type="problem" if said.predicate == "problem is" else "insight",
                memory_type="semantic" if said.predicate == "preference is" else "episodic",
                tags=["bootstrap", line.type],
                provenance=f"{file}:{number}",
                confidence=_CONFIDENCE,
            )
            found.append((str(line.timestamp or ""), item))
    for time, item in found:
        item.project = item.project or project or file.parent.name or None
        try:
            check(item, limits)
        except ValidationError as error:
            unreadable.append(f"{item.provenance}: {error}")
        else:
            yield time, item


def _lines(file: Path, unreadable: list[str]) -> Iterator[tuple[int, _Line]]:
    with file.open(encoding="utf-8-sig", errors="surrogateescape") as lines:
        for number, text in enumerate(lines, 1):
            try:
                if text.strip():
                    yield number, _decode(text)
            except (ValueError, RecursionError):
                unreadable.append(f"{file}:{number}: not a transcript's line, in JSON and UTF-8")


def _text(line: _Line) -> str:
    if not _is_said(line):
        return ""
    content = line.message.content if isinstance(line.message, _Message) else line.message
    if isinstance(content, list):
        texts = [b.text for b in content if b.type == "text" and isinstance(b.text, str)]
    else:
        texts = [content or ""]
    if line.type == "user":
        texts = [typed_part(text) for text in texts]
    return "\n\n".join(filter(None, texts))


def _is_said(line: _Line) -> bool:
    """By the person or their assistant. The harness writes errors as the model `<synthetic>`."""
    if line.is_meta or line.is_sidechain or line.is_compact_summary:
        return False
    if isinstance(line.origin, dict) and line.origin.get("kind", "human") != "human":
        return False
    return not (isinstance(line.message, _Message) and line.message.model == "<synthetic>")
