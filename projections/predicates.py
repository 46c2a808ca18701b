"""Declared predicates."""

from ledger.domain import predicates
from ledger.domain.likeness import folded_text
from ledger.domain.predicates import DeclaredPredicate
from ledger.store.projection import Projection
from ledger.store.records import Column, RecordTable
from ledger.store.sheet import Lookup
from ledger.store.sql import TEXT

PREDICATES = RecordTable(
    kind="predicate",
    name="predicates",
    state=DeclaredPredicate,
    prefix="prd",
    events=[predicates.PredicateDeclared, predicates.PredicateChanged],
    evolve=predicates.evolve,
    columns=[Column("name", TEXT, value=lambda declared: folded_text(declared.name))],
    indexes={"name": ("name", "until")},
    common=lambda _predicate: True,
)
PROJECTION = Projection("predicates", version=1, records=[PREDICATES])

BY_NAME = Lookup(PREDICATES, "name", "name")
