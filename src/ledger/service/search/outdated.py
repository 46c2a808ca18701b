"""Which memories are outdated, and what holds instead."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import sqlalchemy as sa

from ledger.domain.beliefs.contests import is_over
from ledger.domain.beliefs.items import is_unindexed
from ledger.domain.ids import position_in
from ledger.domain.intake.quotes import longest_term, without_separators
from ledger.domain.search import outdated as rules
from ledger.domain.search.outdated import Lapse, Outdated
from ledger.domain.search.passages import Clauses
from ledger.projections.beliefs.beliefs import (
    BELIEFS,
    PROJECTION,
    holding,
    lately_ended,
    with_quotes,
)
from ledger.projections.memories.memories import MEMORIES
from ledger.service.memories.masked_turns import as_shown
from ledger.store.db.seeks import seeking
from ledger.store.models.projection import in_target
from ledger.store.models.view import View
from ledger.wire.beliefs import Belief
from ledger.wire.memories import Memory

_MOST_ENDED = 200
"""Of a user's beliefs, so many of the last to end are looked for in memories without a link."""

_links = BELIEFS.link_table
assert _links is not None
_DERIVED = sa.select(_links.c.target, _links.c.record).where(
    in_target(_links), _links.c.relation == "derives"
)


def what_is_outdated(view: View, memories: Iterable[Memory]) -> dict[str, Outdated]:
    """By id, those that are outdated. The answer for one does not depend on the others."""
    by_id = {memory.id: memory for memory in memories}
    facts = _facts_of(view, by_id.values())
    ended = {name: over for name, own in facts.items() if (over := rules.outdating(own, view.now))}
    mentions = _mentions_of_ended(view, list(by_id.values()))
    linked = {fact.id: fact for over in ended.values() for fact in over}
    unlinked = {belief.id: belief for beliefs in mentions.values() for belief in beliefs}
    current = _in_place_of(view, (linked | unlinked).values())
    lapses = _lapses(view, list(unlinked.values()), current)
    quoted = {fact.id: fact for fact in with_quotes(view, list(linked.values()))}

    found = {name: Outdated([], []) for name, memory in by_id.items() if memory.abandoned}
    for name in {**ended, **mentions}:
        memory, over = by_id[name], ended.get(name, [])
        clauses = Clauses(as_shown(memory, view.settings).content)
        standing = [fact for fact in facts.get(name, ()) if not is_over(fact, view.now)]
        spans = {fact.id: rules.source_of(quoted[fact.id], clauses, standing) for fact in over}
        own = {fact.id for fact in facts.get(name, ())}
        for belief in mentions.get(name, ()):
            if belief.id not in own and (
                repeats := rules.repeats_of(lapses[belief.id], memory, clauses)
            ):
                spans[belief.id] = repeats
        if spans:
            parts = clauses.parts([span for stated in spans.values() for span in stated])
            holders = {belief.id: belief for old in spans for belief in current[old]}
            found[name] = Outdated([] if memory.abandoned else parts, list(holders.values()))
    return found


def _mentions_of_ended(view: View, memories: Sequence[Memory]) -> dict[str, list[Belief]]:
    """By a memory's id, its user's ended beliefs whose value it may have. This is a quick sieve."""
    texts: dict[str, dict[str, str]] = defaultdict(dict)
    for memory in memories:
        if memory.user_id is not None:
            texts[memory.user_id][memory.id] = memory.content
    mentions: dict[str, list[Belief]] = defaultdict(list)
    for user_id, own in texts.items():
        by_word: dict[str, list[Belief]] = defaultdict(list)
        for belief in lately_ended(view, user_id, _MOST_ENDED):
            is_traceable = belief.superseded_by or belief.derived_from
            if is_traceable and not (belief.undone or is_unindexed(belief)):
                by_word[longest_term(belief.value)].append(belief)
        by_word.pop("", None)
        if not by_word:
            continue
        for name, text in own.items():
            lowered = without_separators(text)
            for word, beliefs in by_word.items():
                if word in lowered:
                    mentions[name] += beliefs
    return mentions


def _lapses(
    view: View, beliefs: Sequence[Belief], current: Mapping[str, list[Belief]]
) -> dict[str, Lapse]:
    if not beliefs:
        return {}
    turns = [position_in(name, "mem") or 0 for belief in beliefs for name in belief.derived_from]
    sources = {memory.id: memory for memory in view.rows(MEMORIES).at(turns)}
    later = [position_in(belief.superseded_by or "", "bel") or 0 for belief in beliefs]
    successors = {belief.id: belief for belief in view.rows(BELIEFS).at(later)}
    return {
        belief.id: Lapse(
            belief,
            [sources[name] for name in belief.derived_from if name in sources],
            successors.get(belief.superseded_by or ""),
            current[belief.id],
        )
        for belief in beliefs
    }


def _facts_of(view: View, memories: Iterable[Memory]) -> dict[str, list[Belief]]:
    """By a memory's id, the beliefs that are derived from it.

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
    return facts


def _in_place_of(view: View, ended: Iterable[Belief]) -> dict[str, list[Belief]]:
    """A `one` slot is asked for its holder. Among many values, successors are followed."""
    chains = {belief.id: [belief] for belief in ended}
    following = [chain for chain in chains.values() if chain[-1].cardinality == "many"]
    while following := [
        chain for chain in following if chain[-1].superseded_by and is_over(chain[-1], view.now)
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
