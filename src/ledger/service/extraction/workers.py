"""Threads that extract, each from one conversation, so that a slow one holds up no other.

A lease keeps other processes off a conversation. It only saves calls: the write that ends a run
is what keeps a turn from counting twice.
"""

import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from threading import Thread

from ledger import tracing
from ledger.projections.extraction import extraction as model
from ledger.service.engine.ledger import Ledger
from ledger.service.extraction import planning, runs
from ledger.service.extraction.runs import RunResult, StoppedError
from ledger.service.process import faults
from ledger.service.process.extractor import ConversationId
from ledger.store.log import tenants
from ledger.store.tables import leases
from ledger.wire.time import SECOND

_LEASE_MICROS = 6 * SECOND
_LOOK_AGAIN_SECONDS = 0.5
_AFTER_FAULT_SECONDS = 5


def due(ledger: Ledger) -> list[ConversationId]:
    """As many as there is room for. Tenants take turns."""
    busy, resting = ledger.extractor.busy_and_resting()
    room, taken = ledger.settings.extractor_calls - len(busy), busy | resting
    if room <= 0 or ledger.extractor.closed:
        return []
    ranked: list[tuple[int, ConversationId]] = []
    gather_micros = round(ledger.settings.extractor_gather_seconds * SECOND)
    with ledger.database.read() as connection:
        for head in tenants.every(connection):
            target = ledger.catalog.target(connection, head, model.PROJECTION)
            now = max(ledger.clock(), head.recorded_at)
            keys = model.due(target, now, gather_micros, room + len(taken))
            found = (ConversationId(head.name, key) for key in keys)
            free = (conversation for conversation in found if conversation not in taken)
            ranked += enumerate(free, sum(running.tenant == head.name for running in busy))
    return [conversation for _rank, conversation in sorted(ranked)[:room]]


def start_due(ledger: Ledger) -> Iterator[None]:
    """The job."""
    for conversation in due(ledger):
        start(ledger, conversation)
    yield


def start(ledger: Ledger, conversation: ConversationId, *, waited_for: bool = False) -> None:
    """Do its next run on a new thread, unless that is under way or must wait."""
    if ledger.extractor.begin_run(conversation, waited_for=waited_for):
        work = partial(_work, ledger, conversation)
        Thread(target=work, name="ledger-extractor", daemon=True).start()


@contextmanager
def leased(ledger: Ledger, conversation: ConversationId) -> Iterator[Callable[[], None]]:
    """Gives the function that keeps the lease. `StoppedError`: another holds it."""
    name, holder = f"extraction:{conversation.tenant}:{conversation.key}", secrets.token_hex(8)
    extended = -_LEASE_MICROS

    def beat() -> None:
        nonlocal extended
        if ledger.extractor.closed:
            raise StoppedError
        if (now := ledger.clock()) - extended > _LEASE_MICROS // 3:
            if not leases.take(ledger.database, name, holder, now, _LEASE_MICROS):
                raise StoppedError
            extended = now

    beat()
    try:
        yield beat
    finally:
        leases.release(ledger.database, name, holder)


def run(
    ledger: Ledger, conversation: ConversationId, after: int = 0, *, asked: bool
) -> RunResult | None:
    """Here and now, from the first turn after that position. None if there is nothing to do."""
    caller, extractor = ledger.local(conversation.tenant), ledger.extractor
    with leased(ledger, conversation) as beat:
        with ledger.view(caller) as view:
            passage = planning.next_passage(view, conversation.key, after, asked=asked)
        if passage is None:
            return None
        said = [turn.memory for turn in passage.said]
        with extractor.traces.span(caller.credential.tenant_id, said) as span:
            outcome = runs.run(ledger, caller, extractor.model, passage, beat)
            turns = len(outcome.passage.said)
            span.set_attributes({"ledger.turns": turns, "ledger.tokens": outcome.tokens})
            if outcome.error is not None:
                tracing.fail(span, "ExtractionFailed")
        return outcome


def _work(ledger: Ledger, conversation: ConversationId) -> None:
    rest: float = 0
    try:
        outcome = run(ledger, conversation, asked=False)
        rest = outcome.retry_after if outcome else _LOOK_AGAIN_SECONDS
    except StoppedError:
        rest = _LOOK_AGAIN_SECONDS
    except Exception as error:
        faults.report(error, job="extraction")
        rest = _AFTER_FAULT_SECONDS
    ledger.extractor.end_run(conversation, rest)
    # The next tick of the job would do the same, and reports what fails.
    with suppress(Exception):
        for following in due(ledger):
            start(ledger, following)
