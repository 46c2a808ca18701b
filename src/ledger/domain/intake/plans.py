"""Calling off a belief that has yet to begin, so that what it was to replace goes on."""

import re
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from ledger.domain.beliefs.belief_events import BeliefEnded, BeliefRestored, BeliefRetracted
from ledger.domain.core.events import Event
from ledger.domain.core.scope import owner_of
from ledger.domain.core.validity import end_of, start_of
from ledger.wire.beliefs import Belief
from ledger.wire.time import Time

INSTEAD = re.compile(r"\b(?:instead|rather|not|change of plans?|after all)\b|n['’]t\b", re.I)
"""It tells "Portland in March instead" from "and then Portland in March"."""


class CalledOff(Struct, frozen=True):
    """A belief that will not begin. `resumed` is the one before it, as it is to be."""

    belief: Belief
    resumed: Belief | None


def call_off(planned: Belief, standing: Sequence[Belief]) -> CalledOff:
    before = next((b for b in standing if b.superseded_by == planned.id), None)
    if before is None or before.valid_to != planned.valid_from:
        return CalledOff(planned, None)
    later = [
        belief.valid_from
        for belief in standing
        if owner_of(belief) == owner_of(before) and planned.cardinality == "one"
        if start_of(belief.valid_from) >= end_of(planned.valid_to)
    ]
    successor = planned.superseded_by
    resumed = replace(
        before,
        status="superseded" if successor else "active",
        superseded_by=successor,
        valid_to=planned.valid_to if successor else min(later, key=start_of, default=None),
    )
    return CalledOff(planned, resumed)


def events_of(called_off: CalledOff) -> list[Event]:
    """It is ended as it begins and then retracted, which is how `was_called_off` knows it."""
    planned, resumed = called_off.belief, called_off.resumed
    at_once = Time.from_micros(start_of(planned.valid_from) + 1)
    events: list[Event] = [
        BeliefEnded(id=planned.id, owner=owner_of(planned), valid_to=at_once),
        BeliefRetracted(id=planned.id, owner=owner_of(planned), reason="called off"),
    ]
    if resumed is not None:
        events.append(
            BeliefRestored(
                id=resumed.id,
                owner=owner_of(resumed),
                status=resumed.status,
                valid_to=resumed.valid_to,
                superseded_by=resumed.superseded_by,
                ended=resumed.ended,
                derived_from=resumed.derived_from,
                confidence=resumed.confidence,
                said_at=resumed.said_at,
                reinforcements=resumed.reinforcements,
            )
        )
    return events


def was_called_off(belief: Belief) -> bool:
    """Nobody found it wrong, so the same plan may be made again."""
    is_empty = end_of(belief.valid_to) == start_of(belief.valid_from) + 1
    return belief.status == "retracted" and belief.ended and is_empty
