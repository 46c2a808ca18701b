"""Declared predicates."""

from ledger.domain.beliefs import predicates
from ledger.domain.beliefs.predicates import DeclaredPredicate
from ledger.domain.core.likeness import folded_text
from ledger.store.db.sql import TEXT
from ledger.store.models.projection import Projection
from ledger.store.models.records import Column, RecordTable
from ledger.store.models.unit_of_work import Lookup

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
