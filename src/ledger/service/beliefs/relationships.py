"""Assert, end, retract and read relationships."""

from collections.abc import Iterator

from ledger.domain.beliefs import relationships as rules
from ledger.domain.core.scope import USER_PREFIX
from ledger.domain.core.validity import end_meant
from ledger.projections.beliefs.relationships import BETWEEN, RELATIONSHIPS, holding
from ledger.service.engine.use_cases import reads, serves, writes
from ledger.service.engine.write import Write
from ledger.store.models.rows import write_cursor
from ledger.store.models.view import View
from ledger.wire import endpoints
from ledger.wire.common import Page, Past
from ledger.wire.relationships import (
    NewRelationship,
    Relationship,
    RelationshipEnd,
    RelationshipQuery,
    RelationshipRetraction,
)


def _prepare(write: Write, command: NewRelationship) -> Iterator[None]:
    write.unit(RELATIONSHIPS).want(BETWEEN, (command.from_subject, command.to_subject))
    yield


@serves(endpoints.RELATIONSHIPS_CREATE)
@writes("relationships.create", prepare=_prepare)
def create(write: Write, command: NewRelationship) -> Relationship:
    """Assert a relationship.

    An equal one whose interval covers the new one is reinforced instead, with status 200.
    """
    ends = (command.from_subject, command.to_subject)
    user = next((end for end in ends if end.startswith(USER_PREFIX)), None)
    owner = write.scope.owner_for(command, user)
    same_ends = write.unit(RELATIONSHIPS).find(BETWEEN, ends)
    event = rules.relate(command, owner, same_ends, write.now, write.mint(RELATIONSHIPS))
    write.emit([event])
    return write.written(RELATIONSHIPS, event.id)


@serves(endpoints.RELATIONSHIPS_END)
@writes("relationships.end")
def end(write: Write, relationship_id: str, command: RelationshipEnd) -> Relationship:
    """End a relationship, and its inverse. It still answers for earlier times."""
    edge = write.get_to_change(RELATIONSHIPS, relationship_id)
    valid_to = end_meant(command.valid_to) or write.now
    write.emit(rules.end(edge, _mirrors(write, edge), valid_to, command.reason))
    return write.written(RELATIONSHIPS, relationship_id)


@serves(endpoints.RELATIONSHIPS_RETRACT)
@writes("relationships.retract")
def retract(write: Write, relationship_id: str, command: RelationshipRetraction) -> Relationship:
    """Stop believing a relationship, and its inverse, for every time in the world."""
    edge = write.get_to_change(RELATIONSHIPS, relationship_id)
    write.emit(rules.retract(edge, _mirrors(write, edge), command.reason))
    return write.written(RELATIONSHIPS, relationship_id)


@serves(endpoints.RELATIONSHIPS_QUERY)
@reads()
def query(view: View, query: RelationshipQuery) -> Page[Relationship]:
    """List the relationships that hold."""

    def page(**end: str | None) -> Page[Relationship]:
        rows = holding(view, query.valid_at).where(
            from_subject=query.from_subject,
            to_subject=query.to_subject,
            relationship_type=query.relationship_type,
            user_id=query.user_id,
        )
        if not (query.to_subject or "to_subject" in end):
            rows.rather("newest")
        return rows.where(**end).page(query.cursor, query.limit)

    if query.subject is None:
        return page()
    # Each end has an index of its own, and one statement with OR would use neither.
    pages = [page(from_subject=query.subject), page(to_subject=query.subject)]
    found = {edge.position: edge for one in pages for edge in one.items}
    # Past the end of a page that has more, that end's edges are missing.
    last = max((one.items[-1].position for one in pages if one.next_cursor), default=0)
    shown = sorted((one for one in found if one >= last), reverse=True)[: query.limit]
    has_more = len(found) > len(shown) or any(one.next_cursor for one in pages)
    following = write_cursor(shown[-1], shown[-1]) if has_more else None
    return Page([found[position] for position in shown], following)


@serves(endpoints.RELATIONSHIPS_GET)
@reads()
def get(view: View, relationship_id: str, _query: Past) -> Relationship:
    """Read a relationship, in any status."""
    return view.get(RELATIONSHIPS, relationship_id)


def _mirrors(write: Write, edge: Relationship) -> list[Relationship]:
    opposite = write.unit(RELATIONSHIPS).find(BETWEEN, (edge.to_subject, edge.from_subject))
    return rules.mirrors(edge, opposite)
