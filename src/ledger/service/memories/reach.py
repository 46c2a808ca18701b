"""Everything that carries a record's words. Forgetting and erasure both take this walk."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeVar

from ledger.domain.beliefs import relationships
from ledger.domain.beliefs.items import is_session_item
from ledger.domain.corrections import forgetting as rules
from ledger.domain.corrections.wordings import Wordings, text_in
from ledger.projections.beliefs.beliefs import BELIEFS
from ledger.projections.beliefs.doubts import former_sources
from ledger.projections.beliefs.relationships import RELATIONSHIPS
from ledger.projections.conversations import threads
from ledger.projections.conversations.replies import is_reply, replies_to
from ledger.projections.intake import intake
from ledger.projections.memories.memories import MEMORIES
from ledger.service.memories import echoes
from ledger.store.models.erasure import referring_to
from ledger.store.models.view import View
from ledger.wire.beliefs import Belief
from ledger.wire.common import Record
from ledger.wire.memories import Memory
from ledger.wire.relationships import Relationship

R = TypeVar("R", bound=Record)


class Reach(NamedTuple):
    """What a walk found, in any status and oldest first.

    taken: the seeds, and all that goes with them.
    loosened: facts that stay, although a turn that they are derived from goes.
    kept: what would have been taken, had it not been spared.
    """

    taken: list[Record]
    loosened: list[Belief]
    kept: list[Record]


def reach(
    view: View,
    seeds: Sequence[Record],
    *,
    stays: Callable[[Record], bool] = lambda _record: False,
) -> Reach:
    """Follow the seeds to their turns or facts, and on to all that answers or repeats those.

    stays: spares a record, and with it what only that record leads to.
    """
    walk = _Walk(view, stays)
    walk.start_from(seeds)
    walk.follow_links()
    walk.follow_words()
    return walk.result()


def versions_of(view: View, fact: Belief) -> list[Belief]:
    """A fact, its user's copies of it, and the earlier values that it replaced."""
    if is_session_item(fact):
        return [fact]
    relatives = view.rows(BELIEFS).where(subject=fact.subject, user_id=fact.user_id).all()
    return rules.versions(fact, relatives, view.now)


class _Walk:
    def __init__(self, view: View, stays: Callable[[Record], bool]) -> None:
        self._view = view
        self._stays = stays
        self._words = Wordings(echoes.terms_of)
        self._taken: dict[str, Record] = {}
        self._kept: dict[str, Record] = {}
        self._loosened: dict[str, Belief] = {}
        self._unfollowed: list[Record] = []

    def start_from(self, seeds: Sequence[Record]) -> None:
        """Take what is itself to be forgotten, and note its words."""
        named = self._take(seeds)
        memories = _only(Memory, named)
        memories += self._take(self._memories(name for own in memories for name in own.summarises))
        memories += self._take(self._earlier_versions(memories))
        drawn = self._take(_facts(self._referring_to(memories)))
        for record in (*drawn, *_facts(named), *_only(Relationship, named)):
            self._words.add(record)
        # A whole chat's replies have so many words that most later replies would share one.
        is_a_chat = not all(map(is_reply, memories))
        for memory in memories:
            self._words.add(memory, is_incidental=is_a_chat and is_reply(memory))

        sources = self._sources(_facts(named))
        originals = self._memories(name for source in sources for name in source.summarises)
        self._take(sources)
        self._take(self._repeating([*originals, *self._sources(drawn)]))
        for edge in _only(Relationship, named):
            ends = {"from_subject": edge.to_subject, "to_subject": edge.from_subject}
            self._take(
                relationships.mirrors(edge, self._view.rows(RELATIONSHIPS).where(**ends).all())
            )

    def follow_links(self) -> None:
        while self._unfollowed:
            records, self._unfollowed = self._unfollowed, []
            memories = _only(Memory, records)
            self._take(self._earlier_versions(memories))
            self._take(replies_to(self._view, memories))
            for record in self._referring_to(records):
                if isinstance(record, Belief) and self._is_another_fact(record):
                    self._loosened[record.id] = record
                else:
                    self._take([record])

    def follow_words(self) -> None:
        """Take what has no link to follow, or only saw the record, if it repeats the words."""
        echoes.take_memories(self._view, self._taken, self._words, self._take)
        self.follow_links()
        self._take(echoes.session_items(self._view, self._taken, self._words))
        for user_id in {record.user_id for record in self._taken.values()}:
            for item in intake.pending(self._view, user_id).all():
                said = text_in([item.value, item.quote, item.replaces])
                if item.user_id == user_id and self._words.are_stated_in(said):
                    self._take([item])
        self.follow_links()

    def result(self) -> Reach:
        turns = {memory.id for memory in _only(Memory, self._taken.values())}
        loosened = [
            fact
            for fact in (*self._loosened.values(), *_facts(self._kept.values()))
            if fact.id not in self._taken and not turns.isdisjoint(fact.derived_from)
        ]
        taken, kept = _oldest_first(self._taken.values()), _oldest_first(self._kept.values())
        return Reach(taken, _oldest_first(loosened), kept)

    def _take(self, records: Iterable[R]) -> list[R]:
        """Gives those that are newly taken. What a scope only reads is not its to take."""
        new = []
        for record in records:
            if record.id in self._taken or not self._view.scope.sees(record):
                continue
            if self._stays(record):
                self._kept[record.id] = record
            else:
                self._taken[record.id] = record
                new.append(record)
        self._unfollowed += new
        return new

    def _is_another_fact(self, belief: Belief) -> bool:
        if is_session_item(belief) or belief.restates in self._taken:
            return False
        return not self._words.are_stated_in(text_in([belief.predicate, belief.value]))

    def _repeating(self, memories: Iterable[Memory]) -> list[Memory]:
        return [memory for memory in memories if self._words.are_repeated_in(memory.content)]

    def _referring_to(self, records: Sequence[Record]) -> list[Record]:
        """Those in scope that can be in a prompt."""
        ids = [record.id for record in records]
        found = referring_to(self._view, ids, ["derives", "quotes"]) if ids else []
        shown = (record for table, record in found if table in (BELIEFS, MEMORIES, intake.INTAKE))
        return [record for record in shown if self._view.scope.sees(record)]

    def _sources(self, facts: Sequence[Belief]) -> list[Memory]:
        """Asserting a fact again may have replaced its sources. The former ones still say it."""
        repeated = [fact for fact in facts if fact.reinforcements]
        former = former_sources(self._view, repeated, 0) if repeated else {}
        names = {fact.id: {*fact.derived_from, *former.get(fact.id, ())} for fact in facts}
        found = self._memories(name for own in names.values() for name in own)
        by_id = {memory.id: memory for memory in found}
        return [
            by_id[name]
            for fact in facts
            for name in sorted(names[fact.id])
            if name in by_id and rules.goes_with(fact, by_id[name])
        ]

    def _earlier_versions(self, memories: Iterable[Memory]) -> list[Memory]:
        return [version for memory in memories for version in threads.versions(self._view, memory)]

    def _memories(self, ids: Iterable[str]) -> list[Memory]:
        return _only(Memory, self._view.in_tenant(set(ids)).values())


def _only(kind: type[R], records: Iterable[Record]) -> list[R]:
    return [record for record in records if isinstance(record, kind)]


def _facts(records: Iterable[Record]) -> list[Belief]:
    return [belief for belief in _only(Belief, records) if not is_session_item(belief)]


def _oldest_first(records: Iterable[R]) -> list[R]:
    return sorted({record.id: record for record in records}.values(), key=lambda own: own.position)
