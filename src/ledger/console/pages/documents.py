"""Documents, and the passages of each."""

from ledger.console.visit import Paging, Screen, Shown, Visit
from ledger.service.browsing import subjects
from ledger.service.browsing.documents import PassageQuery, passages
from ledger.service.documents import documents
from ledger.wire.common import Name
from ledger.wire.documents import DocumentQuery


class Shelf(Paging, kw_only=True):
    user: Name | None = None


class OneDocument(Paging, kw_only=True):
    key: Name
    user: Name | None = None
    agent: Name | None = None


async def listing(visit: Visit, given: Shelf) -> Shown:
    query = DocumentQuery(user_id=given.user, cursor=given.cursor, limit=50)
    return Shown("documents.html", page=await visit.ask(documents.query, query))


async def document(visit: Visit, given: OneDocument) -> Shown:
    query = PassageQuery(
        key=given.key,
        of_user=given.user,
        of_agent=given.agent,
        as_of=visit.as_of,
        cursor=given.cursor,
        limit=50,
    )
    page, span = await visit.ask(passages, query), await visit.ask(subjects.span)
    return Shown("document.html", span=span, key=given.key, page=page)


SCREENS = [
    Screen("GET", "/documents", listing, Shelf, typed=("user",)),
    Screen("GET", "/document", document, OneDocument, travels=True),
]
