"""Search knowledge objects, and find projects for those that have none."""

from collections import Counter, defaultdict
from functools import partial

from msgspec.structs import replace

from ledger.domain.knowledge import knowledge as rules
from ledger.projections.beliefs.beliefs import BELIEFS
from ledger.projections.knowledge import knowledge as model
from ledger.recall.arrays import Mask
from ledger.recall.index import Index
from ledger.recall.texts import Indexed
from ledger.recall.words import STOP_WORDS, term_of, words_of
from ledger.service.core.unnamed_user import require_one_user
from ledger.service.engine.callers import Caller
from ledger.service.engine.findings import Findings
from ledger.service.engine.ledger import Ledger
from ledger.service.engine.tasks import task
from ledger.service.engine.use_cases import Reply, reads, serves, writes
from ledger.service.engine.write import Write
from ledger.service.knowledge.knowledge import as_user, update
from ledger.service.search.hits import Read
from ledger.service.search.recall import recall_knowledge
from ledger.store.models.rows import Rows
from ledger.store.models.view import View
from ledger.wire import endpoints
from ledger.wire.beliefs import Belief
from ledger.wire.common import Items, Scoped
from ledger.wire.knowledge import (
    Access,
    KnowledgeChange,
    KnowledgeObject,
    KnowledgeSearch,
    ProjectSuggestion,
)
from ledger.wire.recall import RecallQuery

_LEAST_EVIDENCE = 2
_LEAD = 2


@serves(endpoints.KNOWLEDGE_SEARCH)
@task()
def search(ledger: Ledger, caller: Caller, query: KnowledgeSearch) -> Reply[Items[KnowledgeObject]]:
    """Search a user's knowledge objects, and those that others shared or made public."""
    asked = RecallQuery(
        query=query.query,
        limit=query.limit,
        user_id=query.user_id,
        project=query.project,
        all_users=query.all_users,
    )
    found: dict[str, tuple[Belief, Access]] = {}

    def read_from(whole: View, index: Index) -> Read:
        view = as_user(whole, query)

        def read(rows: list[int]) -> dict[int, Indexed]:
            readable: dict[Access, Rows[Belief]] = {"own": model.own(view), **model.of_others(view)}
            records: dict[int, Indexed] = {}
            for access, objects in readable.items():
                for one in objects.at(index["record"][rows].tolist()):
                    records[index.row_of[one.position]] = found.setdefault(one.id, (one, access))[0]
            return records

        return read

    hits, position = recall_knowledge(ledger, caller, asked, partial(_readable, asked), read_from)
    return Reply(Items([rules.present(*found[hit.id]) for hit in hits]), position)


def _readable(asked: RecallQuery, whole: View, index: Index) -> Mask:
    """A shared object joins the user's index here, since sharing it does not change it."""
    require_one_user(whole, asked)
    view, shared = as_user(whole, asked), []
    if (others := model.of_others(view).get("shared")) is not None:
        shared = [record for (record,) in others.values(BELIEFS.c.record)]
        if new := [record for record in shared if record not in index.row_of]:
            index.update(others.at(new))
    asked = replace(asked, user_id=view.scope.user_id)
    own = index.visible(asked, view.scope.agent_id, view.now)
    if asked.user_id is None:
        return own
    given = index["public"] & (index["user"] != index.codes.get(asked.user_id, -1))
    given[[index.row_of[record] for record in shared]] = True
    readable: Mask = own | (given & index.visible(replace(asked, user_id=None), None, view.now))
    return readable


@serves(endpoints.KNOWLEDGE_PROPOSALS)
@reads()
def proposals(view: View, query: Scoped) -> Items[ProjectSuggestion]:
    """Propose a project for each object that has none, where its words point clearly to one."""
    objects = model.own(as_user(view, query)).all()
    users: dict[int, set[str]] = defaultdict(set)
    for one in objects:
        for term in _terms(_text(one)) if one.project else ():
            users[term].add(one.project or "")
    names = {one.project: _terms(one.project) for one in objects if one.project}
    taken = {(one.project, one.subject, one.predicate) for one in objects}
    proposed = []
    for one in (one for one in objects if one.project is None):
        words = _terms(_text(one))
        # A word speaks for a project if no other uses it. The project's name is enough alone.
        evidence = {
            project: {term for term in words if users.get(term) == {project}} for project in names
        }
        scores = Counter({project: len(terms) for project, terms in evidence.items()})
        for project, name in names.items():
            if name and name.keys() <= words.keys():
                scores[project] += _LEAST_EVIDENCE
                evidence[project] |= name.keys()
        (best, score), (_, second), *_ = [*scores.most_common(2), ("", 0), ("", 0)]
        is_clear = score >= _LEAST_EVIDENCE and score >= _LEAD * second
        if is_clear and (best, one.subject, one.predicate) not in taken:
            reasons = sorted(words[term] for term in evidence[best])
            proposed.append(ProjectSuggestion(one.id, one.subject, one.predicate, best, reasons))
    return Items(proposed)


@serves(endpoints.KNOWLEDGE_RECLASSIFY)
@task("writer")
def reclassify(ledger: Ledger, caller: Caller, command: Scoped) -> Reply[Items[ProjectSuggestion]]:
    """Move each object to the project that is proposed for it, all or nothing."""
    proposed = ledger.run(caller, proposals, command).value
    return ledger.run(caller, _move, Findings(proposed), command)


@writes("knowledge.reclassify")
def _move(
    write: Write, proposed: Findings[Items[ProjectSuggestion]], _command: Scoped
) -> Items[ProjectSuggestion]:
    for move in proposed.value.items:
        update.function(write, move.id, KnowledgeChange(project=move.project))
    return proposed.value


def _text(belief: Belief) -> str:
    return f"{belief.subject} {rules.text_of(belief)}"


def _terms(text: str) -> dict[int, str]:
    return {term_of(word): word for word in words_of(text, query=True) if word not in STOP_WORDS}
