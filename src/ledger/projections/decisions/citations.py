"""Which records the decisions of a tenant cite."""

from collections.abc import Sequence

import sqlalchemy as sa

from ledger.projections.decisions.decisions import DECISIONS
from ledger.store.db.seeks import seeking
from ledger.store.models.projection import in_target
from ledger.store.models.view import View

_links = DECISIONS.link_table
assert _links is not None
_CITED = (
    sa.select(_links.c.target)
    .where(in_target(_links), _links.c.relation == "cites", _links.c.record > sa.bindparam("after"))
    .distinct()
)


def cited_after(view: View, ids: Sequence[str], position: int) -> set[str]:
    """Those of these ids that a later decision has as evidence, whoever's decision it is."""
    target = view.target(view.catalog.projection_of[DECISIONS])
    cited = seeking(view.connection, _CITED, "target")
    return {one for (one,) in target.run(cited, keys=sorted(set(ids)), after=position)}
