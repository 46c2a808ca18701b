"""Write, change, delete and read knowledge objects."""

from collections.abc import Iterator
from dataclasses import replace

from ledger.domain.beliefs.belief_events import BeliefRetracted
from ledger.domain.core.scope import owner_of
from ledger.domain.core.validity import ALWAYS
from ledger.domain.knowledge import knowledge as rules
from ledger.projections.beliefs.beliefs import BELIEFS
from ledger.projections.knowledge import knowledge as model
from ledger.service.core.unnamed_user import require_one_user
from ledger.service.engine.use_cases import reads, serves, writes
from ledger.service.engine.write import Write
from ledger.service.knowledge import briefings, signing_keys
from ledger.store.models.rows import Rows
from ledger.store.models.view import View
from ledger.wire import endpoints
from ledger.wire.beliefs import Belief
from ledger.wire.common import Past, Scoped
from ledger.wire.errors import ConflictError, ForbiddenError, NotFoundError
from ledger.wire.knowledge import (
    Briefing,
    BriefingQuery,
    KnowledgeChange,
    KnowledgeLookup,
    KnowledgeObject,
    KnowledgePage,
    KnowledgeQuery,
    KnowledgeStats,
    NewKnowledge,
)


def _prepare(write: Write, command: NewKnowledge) -> Iterator[None]:
    write.unit(BELIEFS).want(model.BY_NAME, (command.subject, command.predicate), write.now.micros)
    yield


@serves(endpoints.KNOWLEDGE_PUT)
@writes("knowledge.put", prepare=_prepare)
def put(write: Write, command: NewKnowledge) -> KnowledgeObject:
    """Write a knowledge object. It supersedes the one with its key, and no other belief."""
    owner = write.scope.owner_for(command, command.subject)
    signature = signing_keys.accept(write, command, owner)
    standing = _namesakes(write, owner.user_id, command)
    mint = write.mint(BELIEFS)
    ko_id, events = rules.write(command, signature, owner, standing, write.now, mint)
    write.emit(events)
    write.created = events[-1].STARTS_RECORD
    return rules.present(write.written(BELIEFS, ko_id))


@serves(endpoints.KNOWLEDGE_UPDATE)
@writes("knowledge.update")
def update(write: Write, ko_id: str, command: KnowledgeChange) -> KnowledgeObject:
    """Change a knowledge object's attributes."""
    belief = _to_change(write, ko_id)
    if not rules.is_current(belief, write.now):
        raise ConflictError(f"{ko_id} has been replaced or deleted")
    write.emit(rules.change(command, belief, _namesakes(write, belief.user_id, belief)))
    return rules.present(write.written(BELIEFS, ko_id))


@serves(endpoints.KNOWLEDGE_DELETE)
@writes("knowledge.delete")
def delete(write: Write, ko_id: str) -> KnowledgeObject:
    """Retract a knowledge object. Its history stays, until it is erased."""
    belief = _to_change(write, ko_id)
    if rules.is_current(belief, write.now):
        write.emit([BeliefRetracted(id=ko_id, owner=owner_of(belief))])
    elif belief.status != "retracted":
        raise ConflictError(f"{ko_id} has been replaced by {belief.superseded_by}")
    return rules.present(belief)


@serves(endpoints.KNOWLEDGE_LOOKUP)
@reads()
def lookup(view: View, query: KnowledgeLookup) -> KnowledgeObject:
    """Read the knowledge object with a subject and predicate."""
    view = as_user(view, query)
    own = model.named(model.own(view), query.subject, query.predicate)
    if found := rules.find(own, query.project, query.any_project):
        return rules.present(found)
    for access, rows in model.of_others(view).items():
        if theirs := model.named(rows, query.subject, query.predicate):
            nearest = rules.find(theirs, query.project, query.any_project) or theirs[0]
            return rules.present(nearest, access)
    elsewhere = ", ".join(sorted({one.project for one in own if one.project}))
    hint = f" in this project; these have one: {elsewhere}" if elsewhere else ""
    raise NotFoundError(f"knowledge object not found{hint}")


@serves(endpoints.KNOWLEDGE_QUERY)
@reads()
def query(view: View, query: KnowledgeQuery) -> KnowledgePage:
    """List a user's own knowledge objects."""

    def listed() -> Rows[Belief]:
        return model.own(as_user(view, query)).where(project=query.project)

    rows = listed()
    if query.offset:
        last_skipped = model.record_at(listed(), query.offset - 1)
        rows = rows.between("record", None, last_skipped or 0)
    page = rows.page(query.cursor, query.limit)
    return KnowledgePage(list(map(rules.present, page.items)), page.next_cursor, listed().count())


@serves(endpoints.KNOWLEDGE_BRIEFING)
@reads()
def briefing(view: View, query: BriefingQuery) -> Briefing:
    """Put a user's knowledge objects, or teammates', into Markdown for a conversation's start."""
    require_one_user(view, query)
    if query.layout == "team":
        return briefings.of_teammates(as_user(view, query), query)
    return briefings.of_user(as_user(view, query), query)


@serves(endpoints.KNOWLEDGE_STATS)
@reads()
def stats(view: View, query: Past) -> KnowledgeStats:
    """Count a user's own knowledge objects."""
    return model.stats(as_user(view, query))


def as_user(view: View, query: Scoped) -> View:
    return replace(view, scope=view.scope.narrowed(query.user_id, None))


def ever_named(
    write: Write, user_id: str | None, like: NewKnowledge | Belief, ending_after: int = ALWAYS
) -> list[Belief]:
    """A user's objects with this subject and predicate, in any project and status. Newest first."""
    found = write.unit(BELIEFS).find(model.BY_NAME, (like.subject, like.predicate), ending_after)
    return [
        one
        for one in reversed(found)
        if one.knowledge and one.user_id == user_id and write.scope.sees(one)
    ]


def _namesakes(write: Write, user_id: str | None, like: NewKnowledge | Belief) -> list[Belief]:
    found = ever_named(write, user_id, like, write.now.micros)
    return [one for one in found if rules.is_current(one, write.now)]


def _to_change(write: Write, ko_id: str) -> Belief:
    belief = write.unit(BELIEFS).get(ko_id)
    if belief is not None and belief.knowledge is not None:
        if write.scope.sees(belief):
            return belief
        for rows in model.of_others(write.view()).values():
            if rows.where(record=belief.position).count():
                raise ForbiddenError(f"{ko_id} is another's, and read-only")
    raise NotFoundError(f"knowledge object {ko_id} not found")
