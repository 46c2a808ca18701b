"""Where the words of erased records are too: the walk of forgetting, as an erasure takes it."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from ledger.domain.beliefs.belief_events import BeliefAsserted, BeliefCorrected, BeliefSuperseded
from ledger.domain.beliefs.items import is_session_item
from ledger.domain.beliefs.relationships import RelationshipEnded, RelationshipRetracted
from ledger.domain.conversations.conversations import conversation_of
from ledger.domain.conversations.replies import unpack
from ledger.domain.core.likeness import likeness
from ledger.domain.core.lineage import corrected_id
from ledger.domain.corrections.wordings import Wordings
from ledger.domain.memories.memory_events import TurnRecorded
from ledger.projections.beliefs.beliefs import BELIEFS
from ledger.projections.beliefs.doubts import former_sources
from ledger.projections.beliefs.relationships import RELATIONSHIPS
from ledger.projections.conversations import replies, threads
from ledger.projections.memories.memories import MEMORIES
from ledger.service.core.log import events_of
from ledger.service.memories.echoes import terms_of
from ledger.service.memories.reach import reach, versions_of
from ledger.store.log import log
from ledger.store.models.erasure import Found, at_positions, referring_to
from ledger.store.models.view import View
from ledger.wire.beliefs import Belief
from ledger.wire.common import Record
from ledger.wire.intake import IntakeItem
from ledger.wire.memories import Memory
from ledger.wire.relationships import Relationship

_CHUNK_EVENTS = 500


class Traces(NamedTuple):
    """The records that carry the erased words, and the facts that outlast a turn of theirs."""

    taken: list[Found]
    loosened: list[Belief]


def traces_of(
    view: View,
    seeds: Sequence[Record],
    stays: Callable[[Record], bool],
    proposals: Sequence[IntakeItem] = (),
) -> Traces:
    """The turns of the `proposals` go as a fact's turns do, without their other facts."""
    # A summary has no words of its own: its originals stand again.
    seeds = [seed for seed in seeds if not (isinstance(seed, Memory) and seed.summarises)]
    named = {seed.id for seed in seeds}
    memories = [seed for seed in seeds if isinstance(seed, Memory)]
    going = {version.id for memory in memories for version in threads.versions(view, memory)}
    standing = [fact for fact in _drawn_from(view, memories) if is_restated(view, fact, going)]
    turns = _turns_without_a_fact(view, proposals)
    standing += _drawn_from(view, turns)
    spared = {fact.id: fact for fact in standing if fact.id not in named}
    found = reach(view, [*seeds, *turns], stays=lambda record: record.id in spared or stays(record))
    taken = at_positions(view, [record.position for record in found.taken])
    return Traces(taken, [*found.loosened, *spared.values()])


def is_restated(view: View, fact: Belief, going: Collection[str]) -> bool:
    """Whether it was also stated apart from the memories that are going.

    A memory that is only one of its premises does not state it.
    """
    if is_session_item(fact):
        return False
    sources = set(fact.derived_from)
    if fact.reinforcements:
        stored = log.at(view.connection, view.head.tenant_id, [fact.position])
        [first] = view.catalog.entries(stored)
        if isinstance(first.event, BeliefAsserted) and not first.event.derived_from:
            return True
        sources.update(former_sources(view, [fact], 0).get(fact.id, ()))
    words = Wordings(terms_of)
    words.add(fact)
    was_extracted_again = fact.extractor is not None and fact.reinforcements > 0
    return any(
        was_extracted_again or words.are_repeated_in(source.content)
        for source in view.in_tenant([name for name in sources if name not in going]).values()
        if isinstance(source, Memory)
        and source.status != "retracted"
        and not replies.is_reply(source)
    )


def with_earlier_versions(view: View, fact: Belief) -> list[Belief]:
    """A fact, its copies, and the mistakes that it corrected. A value that once held stays."""
    versions = sorted(versions_of(view, fact), key=lambda version: -version.position)
    found = {fact.id: fact}
    for version in versions:
        is_mistake = version.corrected and version.superseded_by in found and not version.restates
        if is_mistake or likeness(version.value) == likeness(fact.value):
            found[version.id] = version
    return list(found.values())


def with_a_reason_for(view: View, taken: Sequence[Found]) -> list[Found]:
    """The records that these replaced, where the reason for that is among their own events.

    A record has all of its events' bodies or none, so such a reason cannot go alone.
    """
    positions = [found.record.position for found in taken]
    edges = [found.record.position for found in taken if found.table is RELATIONSHIPS]
    explained = _beliefs_explaining(view, view.rows(BELIEFS).at(positions))
    for edge in view.rows(RELATIONSHIPS).at(edges):
        explained |= _relationships_explaining(view, edge)
    return at_positions(view, explained) if explained else []


def _beliefs_explaining(view: View, beliefs: Sequence[Belief]) -> set[int]:
    successors = {belief.id for belief in beliefs}
    replaced = {belief.supersedes for belief in beliefs if belief.supersedes} - successors
    return {
        entry.record
        for entry in events_of(view, view.in_tenant(replaced).values())
        if isinstance(entry.event, BeliefSuperseded | BeliefCorrected)
        and entry.event.reason
        and entry.event.superseded_by in successors
    }


def _relationships_explaining(view: View, edge: Relationship) -> set[int]:
    """The one that it corrected, and that one's inverse, if their reason names its new end."""
    name = corrected_id(edge.metadata)
    old = view.find(RELATIONSHIPS, name) if name else None
    if old is None or (old.user_id, old.from_subject) != (edge.user_id, edge.from_subject):
        return set()
    ends = {"from_subject": old.to_subject, "to_subject": old.from_subject}
    opposite = view.rows(RELATIONSHIPS).where(**ends).all()
    new_end = terms_of(edge.to_subject.rpartition(":")[2])
    return {
        entry.record
        for entry in events_of(view, [old, *opposite])
        if isinstance(entry.event, RelationshipEnded | RelationshipRetracted)
        and entry.event.owner.user_id == edge.user_id
        and new_end & terms_of(entry.event.reason or "")
    }


def heard_by_others(view: View, user_id: str, owned: Sequence[Found]) -> list[Record]:
    """A user's records that a reply which is not theirs may repeat, as in a group chat."""
    records = [found.record for found in owned if found.record.user_id == user_id]
    positions = [found.record.position for found in owned if found.table is MEMORIES]
    heard: set[int] = set()
    for start in range(0, len(positions), _CHUNK_EVENTS):
        stored = log.at(
            view.connection, view.head.tenant_id, positions[start : start + _CHUNK_EVENTS]
        )
        for entry in view.catalog.entries(stored):
            turn = entry.event
            if isinstance(turn, TurnRecorded) and turn.conversation != conversation_of(
                turn.owner, turn.thread
            ):
                heard.add(entry.record)
    own = {record.position for record in records}
    for reply in replies.replies_that_saw(view, records):
        if reply.user_id != user_id and (event := replies.event_of(view, reply)):
            heard |= own.intersection(unpack(event.evidence))
    return [found.record for found in at_positions(view, heard)]


def _drawn_from(view: View, memories: Sequence[Memory]) -> list[Belief]:
    found = referring_to(view, [memory.id for memory in memories], ["derives"]) if memories else []
    return [
        record
        for _table, record in found
        if isinstance(record, Belief) and not is_session_item(record)
    ]


def _turns_without_a_fact(view: View, proposals: Sequence[IntakeItem]) -> list[Memory]:
    """The sources of those that were held or turned down."""
    unapplied = (item for item in proposals if item.status in ("conflict", "rejected"))
    sources = view.in_tenant({name for item in unapplied for name in item.derived_from})
    return [source for source in sources.values() if isinstance(source, Memory) and source.role]
