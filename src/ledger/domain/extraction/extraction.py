"""Runs of the extractor: what each did, when a failed one is tried again, and how one is undone."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from ledger.domain.beliefs.belief_events import BeliefRestored
from ledger.domain.core.events import Entry, Event
from ledger.domain.core.scope import owner_of
from ledger.domain.core.validity import end_of, start_of
from ledger.wire.beliefs import Belief
from ledger.wire.common import Record
from ledger.wire.intake import IntakeStatus
from ledger.wire.time import SECOND, Time

TRIES = 5
LONGEST_PAUSE_SECONDS = 3600

LONGEST_GATHERING = 6
"""A turn of a thread that never goes quiet waits so many times `extractor_gather_seconds`."""

_PAUSES_SECONDS = (2, 5, 15, 40)


class Effect(Struct, frozen=True, omit_defaults=True):
    """What became of one proposal, by position. Its events follow `after`, up to its `item`."""

    after: int
    item: int
    status: IntakeStatus
    confidence: float
    made: int | None = None
    altered: tuple[int, ...] = ()


class TurnRetry(Struct, frozen=True):
    """A turn that has failed so many `tries`. Without `due_at`, it waits for `ledger extract`."""

    turn: int
    tries: int
    due_at: Time | None


class Run(Record, frozen=True, kw_only=True):
    """One run of the extractor.

    It names records by position alone and holds no text, so it can outlive its turns.

    turns: the user turns that it saw. A failed run has none.
    effects: in the model's order.
    """

    extractor: str
    calls: int
    tokens: int
    turns: tuple[int, ...] = ()
    effects: tuple[Effect, ...] = ()
    undone: bool = False


class _Called(Event, kw_only=True):
    STARTS_RECORD = True

    extractor: str
    calls: int
    tokens: int


class ExtractionFinished(_Called, kw_only=True):
    TYPE = "extraction.finished"

    turns: tuple[int, ...]
    effects: tuple[Effect, ...] = ()


class ExtractionFailed(_Called, kw_only=True):
    TYPE = "extraction.failed"

    error: str
    retries: tuple[TurnRetry, ...]


class ExtractionUndone(Event, kw_only=True):
    """The event that undoes a run. Its turns count as unseen again."""

    TYPE = "extraction.undone"

    turns: tuple[int, ...]


EVENTS = (ExtractionFinished, ExtractionFailed, ExtractionUndone)


def evolve(run: Run | None, entry: Entry) -> Run:
    event = entry.event
    if isinstance(event, _Called):
        cost = {"calls": event.calls, "tokens": event.tokens}
        run = Run(**entry.record_fields(), extractor=event.extractor, **cost)  # type: ignore[arg-type]
    assert run is not None
    if isinstance(event, ExtractionFinished):
        return replace(run, turns=event.turns, effects=event.effects)
    return replace(run, undone=isinstance(event, ExtractionUndone))


def retry(turn: int, tries: int, due_at: int | None, now: Time, asked_seconds: float) -> TurnRetry:
    """After a failure. A turn that only came along before it was due has used up no try."""
    if due_at is None:
        return TurnRetry(turn, tries + 1, None)
    asked = round(min(asked_seconds, LONGEST_PAUSE_SECONDS) * SECOND)
    if due_at > now.micros:
        return TurnRetry(turn, tries, Time.from_micros(max(due_at, now.micros + asked)))
    if tries + 1 >= TRIES:
        return TurnRetry(turn, tries + 1, None)
    pause = max(_PAUSES_SECONDS[tries] * SECOND, asked)
    return TurnRetry(turn, tries + 1, Time.from_micros(now.micros + pause))


def set_aside(turn: int, tries: int) -> TurnRetry:
    """A turn that is refused for what it says would be refused again, and hold up its thread."""
    return TurnRetry(turn, tries + 1, None)


def is_as_left(belief: Belief, left: Belief) -> bool:
    """Whether nobody has acted on it. Only an undo moves an end and nothing else."""
    return replace(belief, valid_to=left.valid_to) == left


def restore(before: Belief, rivals: Sequence[Belief]) -> BeliefRestored:
    """Put a belief back as it was, up to the next of the `rivals` that stand in a `one` slot."""
    start = start_of(before.valid_from)
    ends = [one.valid_from for one in rivals if start_of(one.valid_from) > start]
    return BeliefRestored(
        id=before.id,
        owner=owner_of(before),
        status=before.status,
        valid_to=min([before.valid_to, *ends], key=end_of),
        superseded_by=before.superseded_by,
        ended=before.ended,
        derived_from=before.derived_from,
        confidence=before.confidence,
        said_at=before.said_at,
        reinforcements=before.reinforcements,
    )
