"""Declare and list predicates."""

from collections import defaultdict
from collections.abc import Collection

from ledger.domain.beliefs import predicates as rules
from ledger.domain.beliefs.predicates import BUILT_IN_AS_ONE, DeclaredPredicate
from ledger.domain.core.likeness import folded_text
from ledger.domain.core.scope import WHOLE_TENANT
from ledger.projections.beliefs.predicates import BY_NAME, PREDICATES
from ledger.service.engine.use_cases import reads, serves, writes
from ledger.service.engine.write import Write
from ledger.store.models.rows import read_cursor, write_cursor
from ledger.store.models.view import View
from ledger.wire import endpoints
from ledger.wire.beliefs import Cardinality, Declaration, Predicate
from ledger.wire.common import Page, PagedPast


@serves(endpoints.PREDICATES_DECLARE)
@writes("predicates.declare", role="admin")
def declare(write: Write, name: str, declaration: Declaration) -> Predicate:
    """Say whether a predicate has one value at a time, or many. It governs later writes."""
    mint = write.mint(PREDICATES)
    events = rules.declare(name, declaration.cardinality, _declared(write, name), mint)
    # It is nobody's and outlives every user, so it must not name the user of a scope header.
    write.emit(events, WHOLE_TENANT)
    return rule(write, name)


@serves(endpoints.PREDICATES_QUERY)
@reads()
def query(view: View, query: PagedPast) -> Page[Predicate]:
    """List the declared predicates, then the built-in ones."""
    spellings: dict[str, list[DeclaredPredicate]] = defaultdict(list)
    for declared in view.rows(PREDICATES).all():
        spellings[folded_text(declared.name)].append(declared)
    places = {newest.name: newest.position for newest, *_older in spellings.values()}
    for place, name in enumerate(sorted(BUILT_IN_AS_ONE)):
        if name not in spellings:
            places[name] = -place
    below = read_cursor(query.cursor)[0] if query.cursor else view.position + 1
    names = [name for name, place in places.items() if place < below]
    shown = names[: query.limit]
    return Page(
        [rules.ruled(name, spellings[folded_text(name)]) for name in shown],
        write_cursor(places[shown[-1]]) if len(names) > len(shown) else None,
    )


def want(write: Write, name: str) -> None:
    write.unit(PREDICATES).want(BY_NAME, (folded_text(name),))


def rule(write: Write, name: str) -> Predicate:
    """Its cardinality, and the spelling in which it is written."""
    return rules.ruled(name, _declared(write, name))


def rule_in(view: View, name: str) -> Predicate:
    return rules.ruled(name, view.rows(PREDICATES).where(name=folded_text(name)).all())


def cardinality(write: Write, name: str) -> Cardinality:
    return rule(write, name).cardinality


def is_fixed(write: Write, name: str) -> bool:
    """Whether it is built in or declared."""
    return folded_text(name) in BUILT_IN_AS_ONE or bool(_declared(write, name))


def rules_of(write: Write, names: Collection[str]) -> dict[str, Predicate]:
    for name in names:
        want(write, name)
    return {name: rule(write, name) for name in names}


def _declared(write: Write, name: str) -> list[DeclaredPredicate]:
    return write.unit(PREDICATES).find(BY_NAME, (folded_text(name),))
