"""Retention rules: their events, and which records each is about."""

from msgspec.structs import replace

from ledger.domain.beliefs.items import is_session_item
from ledger.domain.core.events import Entry, Event
from ledger.domain.core.scope import NOBODY
from ledger.domain.ids import Mint
from ledger.wire.common import Record
from ledger.wire.decisions import Outcome
from ledger.wire.memories import Memory
from ledger.wire.retention import RetainedKind, Retention, RetentionRule
from ledger.wire.time import DAY, Time


class RetentionSet(Event, kw_only=True):
    TYPE = "retention.set"
    STARTS_RECORD = True

    kind: RetainedKind
    days: int
    with_derived: bool = False


class RetentionRemoved(Event, kw_only=True):
    TYPE = "retention.removed"


def terms_of(rule: RetentionRule) -> Retention:
    return Retention(kind=rule.kind, days=rule.days, with_derived=rule.with_derived)


def set_rule(terms: Retention, standing: RetentionRule | None, mint: Mint) -> list[Event]:
    """A kind has one rule, so other terms replace it."""
    if standing is not None and terms_of(standing) == terms:
        return []
    removal = [] if standing is None else [remove(standing)]
    rule = RetentionSet(
        id=mint(after=len(removal)),
        owner=NOBODY,
        kind=terms.kind,
        days=terms.days,
        with_derived=terms.with_derived,
    )
    return [*removal, rule]


def remove(rule: RetentionRule) -> RetentionRemoved:
    return RetentionRemoved(id=rule.id, owner=NOBODY)


def expired_by(terms: Retention, now: Time) -> Time:
    """What was recorded no later than this has expired."""
    return Time.from_micros(max(0, now.micros - terms.days * DAY))


def applies(terms: Retention, record: Record) -> bool:
    """To a record of its kind's table. Turns share theirs with other memories and beliefs."""
    if isinstance(record, Outcome):
        # A matched one goes with its decision. Any other would stay for ever.
        return not record.matched
    is_turn = isinstance(record, Memory) and (record.role or record.thread) is not None
    return (is_turn or is_session_item(record)) == (terms.kind == "turn")


def evolve(rule: RetentionRule | None, entry: Entry) -> RetentionRule:
    event = entry.event
    if isinstance(event, RetentionSet):
        return RetentionRule(
            **entry.record_fields(),
            kind=event.kind,
            days=event.days,
            with_derived=event.with_derived,
        )
    assert rule is not None and isinstance(event, RetentionRemoved)
    return replace(rule, removed_at=entry.recorded_at)
