"""Which memories are outdated, and what holds instead."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

import sqlalchemy as sa

from ledger.domain.beliefs.items import is_unindexed
from ledger.domain.ids import position_in
from ledger.domain.intake.quotes import Words
from ledger.domain.search import outdated as rules
from ledger.projections.beliefs.beliefs import BELIEFS, PROJECTION, holding
from ledger.store.db.seeks import seeking
from ledger.store.models.projection import in_target
from ledger.store.models.view import View
from ledger.wire.beliefs import Belief
from ledger.wire.memories import Memory

_links = BELIEFS.link_table
assert _links is not None
_DERIVED = sa.select(_links.c.target, _links.c.record).where(
    in_target(_links), _links.c.relation == "derives"
)


def outdated(view: View, memories: Iterable[Memory]) -> dict[str, list[Belief]]:
    """By the id of each outdated memory, the beliefs that hold in place of its own."""
    stale = _stale_facts(view, memories)
    current = _in_place_of(view, stale)
    return {
        name: list({one.id: one for fact in own for one in current[fact.id]}.values())
        for name, own in stale.items()
    }


def outdated_or_echoing(view: View, memories: Sequence[Memory]) -> Callable[[str], bool]:
    """Tells by its id whether a memory is outdated, or is the assistant's echo of one that is."""
    stale, by_id = _stale_facts(view, memories), {one.id: one for one in memories}
    replies = {one.id for one in memories if (one.role or one.speaker) == "assistant"}
    current = _in_place_of(view, stale) if replies else {}

    def is_echo(reply: Memory) -> bool:
        words = Words(reply.content)
        return any(
            rules.echoes(reply, words, by_id[source], fact, current[fact.id])
            for source, facts in stale.items()
            for fact in facts
        )

    return lambda name: name in stale or (bool(stale) and name in replies and is_echo(by_id[name]))


def _stale_facts(view: View, memories: Iterable[Memory]) -> dict[str, list[Belief]]:
    """By the id of each outdated memory, the beliefs that make it so: none if abandoned."""
    memories = list(memories)
    abandoned: dict[str, list[Belief]] = {memory.id: [] for memory in memories if memory.abandoned}
    return abandoned | _ended_facts(view, memories)


def _ended_facts(view: View, memories: Iterable[Memory]) -> dict[str, list[Belief]]:
    """By a memory's id, those of its beliefs that no longer hold.

    A summary repeats its originals, so their beliefs count as its own.
    """
    said_in: dict[str, list[str]] = defaultdict(list)
    for memory in memories:
        for source in (memory.id, *memory.summarises):
            said_in[source].append(memory.id)
    each = seeking(view.connection, _DERIVED, "target")
    links = view.target(PROJECTION).run(each, keys=list(said_in)) if said_in else []
    if not links:
        return {}
    derived = view.rows(BELIEFS).at([record for _, record in links])
    # A session's copy of a turn is no fact, and clearing the session outdates nothing.
    beliefs = {one.position: one for one in derived if not is_unindexed(one)}
    facts: dict[str, list[Belief]] = defaultdict(list)
    for source, record in sorted(links):
        # A repeat may have replaced a belief's sources. The earlier ones still say the same.
        if (belief := beliefs.get(record)) and (
            source in belief.derived_from or belief.reinforcements
        ):
            for name in said_in[source]:
                facts[name].append(belief)
    return {name: over for name, own in facts.items() if (over := rules.outdating(own, view.now))}


def _in_place_of(view: View, stale: Mapping[str, Sequence[Belief]]) -> dict[str, list[Belief]]:
    """A `one` slot is asked for its holder. Among many values, successors are followed."""
    chains = {one.id: [one] for facts in stale.values() for one in facts}
    following = [chain for chain in chains.values() if chain[-1].cardinality == "many"]
    while following := [
        chain
        for chain in following
        if chain[-1].superseded_by and rules.is_over(chain[-1], view.now)
    ]:
        wanted = [position_in(chain[-1].superseded_by or "", "bel") or 0 for chain in following]
        found = {one.id: one for one in view.rows(BELIEFS).at(wanted)}
        following = [
            chain
            for chain in following
            if (successor := found.get(chain[-1].superseded_by or "")) and successor not in chain
        ]
        for chain in following:
            chain.append(found[chain[-1].superseded_by or ""])
    holders = _holders(view, list(chains.values()))
    agent_id = view.scope.agent_id
    return {
        name: [one for one in holders if rules.takes_place_of(one, chain, agent_id)]
        for name, chain in chains.items()
    }


def _holders(view: View, chains: Sequence[Sequence[Belief]]) -> list[Belief]:
    """What holds in the slots where the chains end: in a slot of many, only of their values."""
    found: dict[str, Belief] = {}
    for cardinality in ("one", "many"):
        own = [chain for chain in chains if chain[-1].cardinality == cardinality]
        if not own:
            continue
        keys = [
            dict(zip(BELIEFS.searchable, BELIEFS.row(one), strict=True))
            for chain in own
            for one in chain
        ]
        rows = holding(view).among("subject", sorted({key["subject"] for key in keys}))
        for column in ("slot_key", "value_key") if cardinality == "many" else ("slot_key",):
            rows.among(column, sorted({key[column] for key in keys}))
        found |= {one.id: one for one in rows.all()}
    return list(found.values())
