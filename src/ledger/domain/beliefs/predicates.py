"""Whether a predicate has one value at a time, or many.

Names that differ only in case or white space share that rule.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from ledger.domain.core.events import Entry, Event
from ledger.domain.core.likeness import folded_text
from ledger.domain.core.scope import NOBODY
from ledger.domain.ids import Mint
from ledger.wire.beliefs import Cardinality, Predicate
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


def governing(declarations: Sequence[DeclaredPredicate]) -> DeclaredPredicate | None:
    """Among those of one name's spellings. Where they disagree, `many` ends no value."""
    return min(declarations, key=lambda d: (d.cardinality == "one", d.position), default=None)


def ruled(name: str, declarations: Sequence[DeclaredPredicate]) -> Predicate:
    """The rule for a name. A predicate of one value is written as it is built in or declared."""
    declared, folded = governing(declarations), folded_text(name)
    cardinality, built_in = cardinality_of(name, declared), folded in BUILT_IN_AS_ONE
    if cardinality == "one":
        name = folded if built_in or declared is None else declared.name
    return Predicate(name, cardinality, built_in)


def cardinality_of(name: str, declared: DeclaredPredicate | None) -> Cardinality:
    if declared is not None:
        return declared.cardinality
    return "one" if folded_text(name) in BUILT_IN_AS_ONE else "many"


def declare(
    name: str, cardinality: Cardinality, declarations: Sequence[DeclaredPredicate], mint: Mint
) -> list[Event]:
    """Govern later writes. Beliefs that already stand are left as they are."""
    if not declarations:
        return [PredicateDeclared(id=mint(), owner=NOBODY, name=name, cardinality=cardinality)]
    return [
        PredicateChanged(id=declared.id, owner=NOBODY, cardinality=cardinality)
        for declared in declarations
        if declared.cardinality != cardinality
    ]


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
