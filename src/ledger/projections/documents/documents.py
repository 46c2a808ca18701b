"""Finds documents and their passages among the memories."""

import sqlalchemy as sa

from ledger.domain.core.scope import Owner, owner_of
from ledger.domain.documents.documents import document_of
from ledger.projections.memories.memories import MEMORIES, active
from ledger.store.models.rows import read_cursor, write_cursor
from ledger.store.models.view import View
from ledger.wire.common import Page
from ledger.wire.documents import Document, DocumentQuery
from ledger.wire.memories import Memory

_c = MEMORIES.c
_NEWEST, _COUNT = sa.func.max(_c.record), sa.func.count()
_IS_PASSAGE = _c.document.is_not(None)
_DOCUMENT = (_c.document, _c.user_id, _c.agent_id)


def passages(view: View, owner: Owner, key: str) -> list[Memory]:
    """Oldest first, with those that were retracted while the document had them."""
    rows = view.rows(MEMORIES).where(document=key, user_id=owner.user_id).through("document")
    return [passage for passage in reversed(rows.all()) if owner_of(passage) == owner]


def page(view: View, query: DocumentQuery) -> Page[Document]:
    """The document with the newest passage comes first."""
    rows = active(view).where(user_id=query.user_id, project=query.project).through("document")
    rows.filter(_IS_PASSAGE)
    below = read_cursor(query.cursor)[0] if query.cursor else view.position + 1
    counts = {row[0]: row[1] for row in rows.values(_NEWEST, _COUNT, group_by=_DOCUMENT)}
    left = sorted((newest for newest in counts if newest < below), reverse=True)
    shown = sorted(active(view).at(left[: query.limit]), key=lambda passage: -passage.position)
    following = write_cursor(shown[-1].position) if len(left) > len(shown) else None
    return Page([document_of(passage, counts[passage.position]) for passage in shown], following)
