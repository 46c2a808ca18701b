"""Read a document's passages."""

from ledger.domain.core.scope import Owner
from ledger.projections.documents import documents
from ledger.service.engine.use_cases import reads
from ledger.store.models.rows import read_cursor, write_cursor
from ledger.store.models.view import View
from ledger.wire.common import Name, Page, PagedPast
from ledger.wire.memories import Memory


class PassageQuery(PagedPast, kw_only=True):
    """Names a document by its key and owner. The reader's own scope may be another."""

    key: Name
    of_user: Name | None = None
    of_agent: Name | None = None


@reads()
def passages(view: View, query: PassageQuery) -> Page[Memory]:
    """List those that stand, in the order in which they were stored."""
    every = documents.passages(view, Owner(query.of_user, query.of_agent), query.key)
    above = read_cursor(query.cursor)[0] if query.cursor else 0
    left = [found for found in every if found.status == "active" and found.position > above]
    shown = left[: query.limit]
    return Page(shown, write_cursor(shown[-1].position) if len(left) > len(shown) else None)
