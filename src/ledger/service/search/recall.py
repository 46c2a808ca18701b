"""One search over memories, and the beliefs and relationships that hold."""

from collections.abc import Callable
from dataclasses import replace
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from msgspec import structs

from ledger import tracing
from ledger.domain.core.calendars import Calendar
from ledger.domain.core.scope import WHOLE_TENANT, may_act_as
from ledger.recall import evidence, question, scorer
from ledger.recall.arrays import Mask
from ledger.recall.dates import names_a_day
from ledger.recall.following import indexed_at
from ledger.recall.index import Index
from ledger.recall.leads import Lead, leads_of
from ledger.recall.likeness import Meaning
from ledger.recall.scorer import Ranking
from ledger.service.core.calendars import calendar_of_asker
from ledger.service.core.unnamed_user import is_unnamed, require_one_user
from ledger.service.engine.callers import Caller
from ledger.service.engine.findings import Findings
from ledger.service.engine.ledger import Ledger, as_asked
from ledger.service.engine.tasks import task
from ledger.service.engine.use_cases import Reply, serves
from ledger.service.memories.memory_uses import note_served
from ledger.service.search import embeddings, hits, indexes
from ledger.service.search.indexes import asks_past
from ledger.service.search.meanings import embed, embed_ahead, meaning_of, too_new
from ledger.service.search.reinforcement import reinforce
from ledger.settings import Settings
from ledger.store.models.view import View
from ledger.wire import endpoints
from ledger.wire.common import Items
from ledger.wire.errors import ValidationError
from ledger.wire.recall import Hit, RecallQuery
from ledger.wire.time import Time

T = TypeVar("T")

_CANDIDATES = 80
_WARM_UP_SECONDS = 5
_WIDER_FOR_RETENTION = 25


class _Reading:
    """A query, which is read again only if the rows in view or the calendar have changed since.

    now: the time from which words such as "yesterday" count.
    """

    def __init__(self, query: RecallQuery, now: Time) -> None:
        self.query, self.now = query, now
        self._has_day = names_a_day(question.text_asked(query.query))
        self._last: tuple[tuple[Index, Calendar], Mask, question.Question] | None = None

    def of(self, view: View, index: Index, visible: Mask) -> question.Question:
        calendar = calendar_of_asker(view, self.query) if self._has_day else Calendar()
        last = self._last
        if last is None or last[0] != (index, calendar) or not np.array_equal(last[1], visible):
            asked = question.read(self.query.query, index, visible, self.now, calendar)
            last = self._last = ((index, calendar), visible, asked)
        return last[2]


class _Search(NamedTuple, Generic[T]):
    """Which rows of an index are searched, and how they become hits.

    is_message: the query is a chat's message, so its vector will be needed whatever its topic is.
    """

    select: Callable[[View, Index], Mask]
    answer: Callable[[View, Index, Mask, _Reading, Meaning | None], list[T]]
    knowledge: bool = False
    is_message: bool = False


@serves(endpoints.RECALL)
@task()
def recall(ledger: Ledger, caller: Caller, query: RecallQuery) -> Reply[Items[Hit]]:
    """Search memories, beliefs and relationships. By default, it strengthens what it finds."""
    if query.from_ is not None and query.to is not None and query.from_ > query.to:
        raise ValidationError("is after `to`", field="from")
    if is_unnamed(query, caller.scope.user_id):
        with ledger.view(caller) as present:  # Before the whole tenant is indexed for nothing.
            require_one_user(present, query)

    # As for a context, naming a user searches all that they see, which includes tenant knowledge.
    as_user = structs.replace(caller, scope=caller.scope.narrowed(query.user_id, None))
    asked = structs.replace(query, user_id=None)

    def select(view: View, index: Index) -> Mask:
        require_one_user(view, asked)
        return index.filtered(index.visible(asked, view.scope.agent_id, view.now), asked)

    reading = _Reading(asked, _time_of(ledger, caller, query))
    with tracing.span("ledger.recall") as span:
        found, position = _search(ledger, as_user, reading, _Search(select, _hits))
        span.set_attributes({"ledger.hits": len(found), "ledger.position": position})
    if asks_past(query):
        return Reply(Items(found), position)
    recalled = hits.positions_to_reinforce(found, as_user.scope)
    if recalled and query.reinforce and may_act_as(caller.credential.role, "writer"):
        position = ledger.run(caller, reinforce, Findings(recalled), query).position
    note_served(ledger, caller, (hit.memory for hit in found if hit.memory is not None))
    return Reply(Items(found), position)


def recall_knowledge(
    ledger: Ledger,
    caller: Caller,
    query: RecallQuery,
    select: Callable[[View, Index], Mask],
    read: Callable[[View, Index], hits.Read],
) -> tuple[list[Hit], int]:
    """Score the knowledge objects that `select` picks, whoever owns them. It writes nothing."""

    def answer(
        view: View, index: Index, visible: Mask, reading: _Reading, meaning: Meaning | None
    ) -> list[Hit]:
        ranking = _rank(view, index, visible, reading, meaning)
        return hits.direct(ranking, read(view, index), query, 0)

    reading = _Reading(query, _time_of(ledger, caller, query))
    return _search(ledger, caller, reading, _Search(select, answer, knowledge=True))


def leads(
    ledger: Ledger, caller: Caller, query: RecallQuery, most_words: int, near: str | None
) -> list[Lead]:
    """What a context for the caller's user should show. It reads no record, and writes nothing."""

    def select(view: View, index: Index) -> Mask:
        return index.visible(query, view.scope.agent_id, view.now) & index.near(near)

    def answer(
        view: View, index: Index, visible: Mask, reading: _Reading, meaning: Meaning | None
    ) -> list[Lead]:
        ranking = _rank(view, index, visible, reading, meaning)
        return leads_of(index, visible, ranking, meaning, most_words)

    reading = _Reading(query, _time_of(ledger, caller, query))
    with tracing.span("ledger.recall") as span:
        found, position = _search(ledger, caller, reading, _Search(select, answer, is_message=True))
        span.set_attributes({"ledger.hits": len(found), "ledger.position": position})
    return found


def _time_of(ledger: Ledger, caller: Caller, query: RecallQuery) -> Time:
    if not asks_past(query):
        return Time.from_micros(ledger.clock())
    with ledger.view(caller) as view:
        return as_asked(view, query).now


def _rank(
    view: View, index: Index, visible: Mask, reading: _Reading, meaning: Meaning | None
) -> Ranking:
    query, asked = reading.query, reading.of(view, index, visible)
    breadth = _CANDIDATES + query.limit
    if _min_retention(view.settings, query) > 0 or query.retention_weight > 0.5:
        breadth += _CANDIDATES * _WIDER_FOR_RETENTION
    found = evidence.gather(index, visible, asked, meaning, breadth)
    if found is None:
        return scorer.NOTHING
    return scorer.rank(found, asked, view.settings.recall_min_similarity)


def _search(
    ledger: Ledger, caller: Caller, reading: _Reading, search: _Search[T]
) -> tuple[list[T], int]:
    """The embedder works outside the snapshots, with no connection or index held."""
    query, embedder = reading.query, ledger.embedder
    if embedder.in_process:
        embeddings.warm_up(ledger, caller.credential.tenant_id, _WARM_UP_SECONDS)
    if search.is_message:
        embed_ahead(ledger, caller, query.query)
    with indexes.current(ledger, caller, query, knowledge=search.knowledge) as (view, index):
        if not (visible := search.select(view, index)).any():
            return [], view.position
        if embedder.model is None or not embedder.ready():
            return search.answer(view, index, visible, reading, None), view.position
        topic = reading.of(view, index, visible).topic
        positions = too_new(view, index, visible, embedder.model)
        fresh = indexed_at(replace(view, scope=WHOLE_TENANT), positions) if positions else []
    embedded = embed(ledger, caller, topic, fresh)
    with indexes.current(ledger, caller, query, knowledge=search.knowledge) as (view, index):
        if not (visible := search.select(view, index)).any():
            return [], view.position
        meaning = None if embedded is None else meaning_of(view, index, embedded)
        return search.answer(view, index, visible, reading, meaning), view.position


def _hits(
    view: View, index: Index, visible: Mask, reading: _Reading, meaning: Meaning | None
) -> list[Hit]:
    query, least = reading.query, _min_retention(view.settings, reading.query)
    ranking = _rank(view, index, visible, reading, meaning)
    found = hits.direct(ranking, hits.read_from(view, index), query, least)
    if found and query.include_associations:
        found = hits.with_associations(view, index, visible, found, query, least)
    return hits.with_dates(view, hits.with_current(view, index, found, query), query)


def _min_retention(settings: Settings, query: RecallQuery) -> float:
    return settings.recall_min_retention if query.min_retention is None else query.min_retention
