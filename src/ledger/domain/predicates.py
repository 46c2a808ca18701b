"""Whether a predicate has one value at a time, or many."""

from msgspec.structs import replace

from ledger.domain.events import Entry, Event
from ledger.domain.ids import Mint
from ledger.domain.scope import NOBODY
from ledger.wire.beliefs import Cardinality
from ledger.wire.common import Record

BUILT_IN_AS_ONE = frozenset(
    {"name", "display_name", "role", "employer", "location", "timezone", "language"}
)


class DeclaredPredicate(Record, frozen=True, kw_only=True):
    name: str
    cardinality: Cardinality


class PredicateDeclared(Event, kw_only=True):
    TYPE = "predicate.declared"
    STARTS_RECORD = True

    name: str
    cardinality: Cardinality


class PredicateChanged(Event, kw_only=True):
    TYPE = "predicate.changed"

    cardinality: Cardinality


def cardinality_of(name: str, declared: DeclaredPredicate | None) -> Cardinality:
    if declared is not None:
        return declared.cardinality
    return "one" if name in BUILT_IN_AS_ONE else "many"


def declare(
    name: str, cardinality: Cardinality, declared: DeclaredPredicate | None, mint: Mint
) -> list[Event]:
    """Govern later writes. Beliefs that already stand are left as they are."""
    if declared is None:
        return [PredicateDeclared(id=mint(0), owner=NOBODY, name=name, cardinality=cardinality)]
    if declared.cardinality == cardinality:
        return []
    return [PredicateChanged(id=declared.id, owner=NOBODY, cardinality=cardinality)]


def evolve(declared: DeclaredPredicate | None, entry: Entry) -> DeclaredPredicate:
    event = entry.event
    if isinstance(event, PredicateDeclared):
        return DeclaredPredicate(
            id=event.id,
            position=entry.position,
            recorded_at=entry.recorded_at,
            user_id=None,
            agent_id=None,
            written_by=entry.written_by,
            name=event.name,
            cardinality=event.cardinality,
        )
    assert declared is not None and isinstance(event, PredicateChanged)
    return replace(declared, cardinality=event.cardinality)
