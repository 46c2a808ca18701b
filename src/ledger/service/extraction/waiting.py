"""What became of a request's turns, for a caller who waits, and for status."""

import dataclasses
import time
from collections.abc import Sequence

from msgspec.structs import replace

from ledger.domain.core.scope import WHOLE_TENANT
from ledger.projections.extraction import extraction as model
from ledger.projections.extraction.extraction import RUNS, TurnProgress
from ledger.projections.intake.intake import INTAKE
from ledger.service.engine.callers import Caller
from ledger.service.engine.ledger import Ledger
from ledger.service.engine.use_cases import Reply
from ledger.service.extraction import workers
from ledger.service.process.extractor import ConversationId
from ledger.service.process.model import label_of
from ledger.store.models.erasure import referring_to
from ledger.store.models.presenting import present_all
from ledger.store.models.view import View
from ledger.wire.conversations import Added, NewMessages
from ledger.wire.extraction import ExtractorStatus
from ledger.wire.intake import IntakeItem
from ledger.wire.memories import Memory

_POLL_SECONDS = 0.2


def with_extraction(
    ledger: Ledger, caller: Caller, request: NewMessages, stored: Reply[Added]
) -> Reply[Added]:
    """The turns are durable by now, so nothing that happens here fails the request."""
    if ledger.settings.extractor is None or not request.extract:
        return stored
    added = stored.value
    said = [one for one in added.items if one.role == "user" and one.user_id is not None]
    ledger.extractor.traces.note(caller.credential.tenant_id, said)
    if not (said and request.wait):
        return replace(stored, value=replace(added, extraction="pending" if said else "done"))
    deadline = time.monotonic() + ledger.settings.extractor_wait_seconds
    while True:
        with ledger.view(caller) as view:
            rows = model.of_turns(view.target(model.PROJECTION), [one.position for one in said])
            unseen = [one for one in rows if one.run is None]
            # A turn that was set aside does not hold up the others, but one to be tried again does.
            is_held_up = any(row.error and row.due_at is not None for row in unseen)
            if is_held_up or all(row.error for row in unseen):
                ended = replace(
                    added, extraction="failed" if unseen else "done", facts=_facts(view, said, rows)
                )
                return replace(stored, value=ended, position=view.position)
        workers.start(
            ledger, ConversationId(view.head.name, unseen[0].conversation), waited_for=True
        )
        left = deadline - time.monotonic()
        if left <= 0 or not ledger.extractor.pause(min(left, _POLL_SECONDS)):
            return replace(stored, value=replace(added, extraction="pending"))


def status(view: View) -> ExtractorStatus:
    waiting, stuck, error = model.backlog(view.target(model.PROJECTION))
    if (label := label_of(view.settings)) is None:
        return ExtractorStatus("off", None, waiting, stuck, "LEDGER_EXTRACTOR is not set")
    return ExtractorStatus("failed" if error else "ready", label, waiting, stuck, error)


def _facts(view: View, said: Sequence[Memory], rows: Sequence[TurnProgress]) -> list[IntakeItem]:
    """A run may also have seen another request's turns, and a group chat's has no owner."""
    every = dataclasses.replace(view, scope=WHOLE_TENANT)
    runs = every.rows(RUNS).at([one.run for one in rows if one.run is not None])
    order = [one.item for run in sorted(runs, key=lambda run: run.position) for one in run.effects]
    own, seen = {turn.id for turn in said}, {row.turn for row in rows}
    items = {one.position: one for one in view.rows(INTAKE).at(order)}
    found = [items[one] for one in order if one in items and own & {*items[one].derived_from}]
    if forgotten := [turn.id for turn in said if turn.position not in seen]:
        # A request to forget took these turns, and with them the link to their run.
        drawn = (record for _table, record in referring_to(view, forgotten, ["derives"]))
        more = [item for item in drawn if isinstance(item, IntakeItem) and view.scope.sees(item)]
        found = sorted({item.id: item for item in (*found, *more)}.values(), key=_position)
    return present_all(view, INTAKE, found)


def _position(item: IntakeItem) -> int:
    return item.position
