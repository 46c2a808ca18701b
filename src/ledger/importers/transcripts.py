"""Claude Code's transcripts, as turns and as knowledge objects: `<folder>/<project>/*.jsonl`."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ledger.domain.core.inputs import Limits, check
from ledger.domain.knowledge.capture import project_of
from ledger.domain.knowledge.knowledge import FROM_BOOTSTRAP
from ledger.domain.knowledge.statements import statements_in
from ledger.importers.session_turns import kept_text, message_ids, words_digest
from ledger.wire.conversations import Message, NewMessages
from ledger.wire.errors import ValidationError
from ledger.wire.knowledge import Seed
from ledger.wire.memories import TurnRole
from ledger.wire.time import Time

_CONFIDENCE = 0.5
_CHUNK_MESSAGES = 50


class _Block(Struct):
    type: str = ""
    text: Any = None
    name: Any = None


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
    origin: Any = None
    is_meta: bool | None = None
    is_sidechain: bool | None = None
    is_compact_summary: bool | None = None


class TranscriptTurn(Struct):
    """A prompt or its answer, with secrets masked. It is `withheld` if capture was paused."""

    role: TurnRole
    text: str
    digest: str
    line: int
    occurred_at: Time | None
    withheld: bool
    id: str = ""


class Transcript(NamedTuple):
    """One session. `unreadable` has each line that is left out for a fault, and why."""

    file: Path
    session: str
    project: str | None
    turns: list[TranscriptTurn]
    unreadable: list[str]


class FoundSeed(NamedTuple):
    """Of the seeds with one `topic`, only the latest stands."""

    topic: tuple[str | None, ...]
    seed: Seed


_decode = msgspec.json.Decoder(_Line).decode


def files_in(path: Path) -> list[Path]:
    """`path` is a folder of projects, one project's folder, or one transcript."""
    files = [path] if path.is_file() else [*path.glob("*.jsonl"), *path.glob("*/*.jsonl")]
    return sorted(file.absolute() for file in files)


def read(file: Path, session: str) -> Transcript:
    """What the hook would have seen: each prompt, and the last that the assistant said to it."""
    turns: list[TranscriptTurn] = []
    unreadable: list[str] = []
    project, is_paused, is_answering = None, False, False
    for number, line in _lines(file, unreadable):
        project = project or project_of(line.cwd or "")
        if line.type not in ("user", "assistant") or line.is_sidechain:
            continue
        role: TurnRole = "user" if line.type == "user" else "assistant"
        blocks = _blocks(line)
        for tool in (str(block.name) for block in blocks if block.type == "tool_use"):
            if tool.endswith(("ko_pause", "ko_resume")):
                is_paused = tool.endswith("ko_pause")
        if role == "user" and not (line.is_meta or line.is_compact_summary):
            is_answering &= any(block.type == "tool_result" for block in blocks)
        texts = (kept_text(role, block.text) for block in blocks if _is_text(block))
        if _is_said(line) and (text := "\n\n".join(filter(None, texts))):
            if role == "assistant" and is_answering:
                turns.pop()
            digest = words_digest(session, role, text)
            turns.append(TranscriptTurn(role, text, digest, number, _time_of(line), is_paused))
            is_answering = role == "assistant"
    by_id: dict[str, TranscriptTurn] = {}
    for turn, name in zip(turns, message_ids((turn.digest, None) for turn in turns), strict=True):
        by_id.setdefault(name, replace(turn, id=name))
    return Transcript(file, session, project, list(by_id.values()), unreadable)


def requests(transcript: Transcript, limits: Limits) -> Iterator[NewMessages]:
    """Its thread, a few messages at a time."""
    messages = []
    for turn in transcript.turns:
        said = Message(role=turn.role, content=turn.text, id=turn.id, occurred_at=turn.occurred_at)
        if _is_valid(said, transcript, turn, limits):
            messages.append(said)
    for start in range(0, len(messages), _CHUNK_MESSAGES):
        yield NewMessages(
            messages=messages[start : start + _CHUNK_MESSAGES],
            thread=transcript.session,
            project=transcript.project,
            metadata={**FROM_BOOTSTRAP},
        )


def seeds(transcript: Transcript, limits: Limits) -> Iterator[FoundSeed]:
    """From the user's own lines, since an assistant's suggestion may have been turned down."""
    for turn in (turn for turn in transcript.turns if turn.role == "user"):
        for said in statements_in(turn.text):
            seed = Seed(
                subject=said.subject,
                predicate=said.predicate,
                object_value=said.sentence,
                project=transcript.project,
                ko_type="problem" if said.predicate == "problem is" else "insight",
                memory_type="semantic" if said.predicate == "preference is" else "episodic",
                tags=["bootstrap", "user"],
                provenance=f"{transcript.file}:{turn.line}",
                confidence=_CONFIDENCE,
                said_at=turn.occurred_at,
                thread=transcript.session,
                message_id=turn.id,
            )
            if _is_valid(seed, transcript, turn, limits):
                yield FoundSeed((transcript.project, said.predicate, said.topic), seed)


def latest(found: Iterable[FoundSeed]) -> list[Seed]:
    """Oldest first."""
    in_order = sorted(found, key=lambda each: each.seed.said_at.micros if each.seed.said_at else 0)
    last_of_topic = {topic: place for place, (topic, _seed) in enumerate(in_order)}
    return [in_order[place].seed for place in sorted(last_of_topic.values())]


def _is_valid(
    value: Message | Seed, transcript: Transcript, turn: TranscriptTurn, limits: Limits
) -> bool:
    try:
        check(value, limits)
    except ValidationError as error:
        transcript.unreadable.append(f"{transcript.file}:{turn.line}: {error}")
        return False
    return True


def _lines(file: Path, unreadable: list[str]) -> Iterator[tuple[int, _Line]]:
    with file.open(encoding="utf-8-sig", errors="surrogateescape") as lines:
        for number, text in enumerate(lines, 1):
            try:
                if text.strip():
                    yield number, _decode(text)
            except (ValueError, RecursionError):
                unreadable.append(f"{file}:{number}: not a transcript's line, in JSON and UTF-8")


def _blocks(line: _Line) -> list[_Block]:
    content = line.message.content if isinstance(line.message, _Message) else line.message
    return content if isinstance(content, list) else [_Block("text", content)]


def _is_text(block: _Block) -> bool:
    return block.type == "text" and isinstance(block.text, str)


def _time_of(line: _Line) -> Time | None:
    with suppress(ValueError):
        return Time.of(line.timestamp)
    return None


def _is_said(line: _Line) -> bool:
    """By the person or their assistant. The harness writes errors as the model `<synthetic>`."""
    if line.is_meta or line.is_compact_summary:
        return False
    if isinstance(line.origin, dict) and line.origin.get("kind", "human") != "human":
        return False
    return not (isinstance(line.message, _Message) and line.message.model == "<synthetic>")
