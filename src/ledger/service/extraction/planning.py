"""Choose the turns of a run, and what else the model is shown with them."""

import dataclasses
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from msgspec.structs import replace

from ledger.domain.beliefs.beliefs import is_void
from ledger.domain.beliefs.items import is_unindexed
from ledger.domain.beliefs.predicates import BUILT_IN_AS_ONE, cardinality_of
from ledger.domain.core.scope import USER_PREFIX, Scope
from ledger.domain.extraction import extraction_prompt as prompt
from ledger.domain.extraction.extraction_prompt import Prompt
from ledger.domain.intake.proposals import SourceTurn
from ledger.domain.memories.memory_events import TurnRecorded
from ledger.domain.slot_keys import slot_key
from ledger.projections.beliefs import beliefs as belief_model
from ledger.projections.beliefs.predicates import PREDICATES
from ledger.projections.conversations import conversations
from ledger.projections.extraction import extraction as model
from ledger.projections.intake.agents import AGENTS
from ledger.projections.memories.memories import MEMORIES
from ledger.service.core.calendars import calendar_of
from ledger.service.engine.callers import Caller
from ledger.service.engine.ledger import Ledger
from ledger.service.memories.masked_turns import as_shown
from ledger.service.search.recall import recall
from ledger.store.log import log
from ledger.store.models.view import View
from ledger.wire.beliefs import Belief, Predicate
from ledger.wire.memories import Memory
from ledger.wire.recall import RecallQuery

_USER_TURNS = 40
_EARLIER_TURNS = 4
_GAP_TURNS = 4
"""User turns that are further apart than this go in separate runs."""
_BELIEFS = 60
_BELIEFS_READ = 300
_FUTURE_BELIEFS = 20
_PREDICATES = 60
"""So many of the user's own are shown, and as many that are declared."""
_QUERY_CHARACTERS = 2000


class Passage(NamedTuple):
    """The turns that one run shows to the model.

    `new` is in the conversation's order, starts with a user turn, and should fit the `room`.
    """

    new: list[SourceTurn]
    earlier: list[SourceTurn]
    room: int

    @property
    def said(self) -> list[SourceTurn]:
        return [turn for turn in self.new if turn.memory.role == "user"]


class _Placed(NamedTuple):
    event: TurnRecorded
    turn: SourceTurn


def next_passage(view: View, conversation: str, after: int, *, asked: bool) -> Passage | None:
    """Unless it is `asked` for, no turn is shown that was not to be sent."""
    target = view.target(model.PROJECTION)
    rows = model.following(target, conversation, after, _USER_TURNS, asked=asked)
    if not rows:
        return None
    room = prompt.room_for(view.settings.extractor_run_tokens, rows[0].tries)
    passage = _passage(view, conversation, [row.turn for row in rows], room, asked)
    # Turns go in their order, so the later ones of a long thread wait for a failed run's next try.
    due = {row.turn for row in rows if (row.due_at or 0) <= view.now.micros}
    return passage if asked or due & {one.memory.position for one in passage.said} else None


def _passage(
    view: View, conversation: str, unseen: Sequence[int], room: int, asked: bool
) -> Passage:
    first, *others = _placed(view, unseen)
    chosen, size = [first], prompt.size_of(first.turn)
    for one in others:
        size += prompt.size_of(one.turn)
        if size > room or not _follows(one, chosen[-1]):
            break
        chosen.append(one)

    start, end = first.event.place, chosen[-1].event.place + _GAP_TURNS
    near = conversations.records_between(view, conversation, start - _EARLIER_TURNS, end)
    around = [
        one
        for one in _placed(
            view, [record for record in near if record != first.turn.memory.position]
        )
        if one.turn.memory.status != "retracted" and (asked or one.event.extract)
    ]
    around.sort(key=lambda one: one.event.place)
    earlier = [one.turn for one in around if one.event.place < start][-_EARLIER_TURNS:]
    last = chosen[-1].event.place
    within = [one for one in around if start <= one.event.place <= last]
    replies = takewhile(_is_assistant, (one for one in around if one.event.place > last))
    new, size = [first.turn], prompt.size_of(first.turn)
    for one in (*(one for one in within if one in chosen or _is_assistant(one)), *replies):
        size += prompt.size_of(one.turn)
        if size > room:
            break
        new.append(one.turn)
    return Passage(new, earlier, room)


def prompts_for(ledger: Ledger, caller: Caller, passage: Passage) -> list[Prompt]:
    """Where several users speak, no one's beliefs are shown: another's turn could ask for them."""
    said = [turn.memory for turn in passage.said]
    beliefs: list[Belief] = []
    with ledger.view(caller) as view:
        is_alone = len({one.user_id for one in said}) == 1
        newest, core = _beliefs_of(view, said[0]) if is_alone else ([], [])
        future, ended = _not_holding(view, said[0]) if is_alone else ([], [])
        predicates = _predicates(view, said[0], [*future, *newest, *ended])
        own = dataclasses.replace(view, scope=Scope(agent_id=said[0].agent_id))
        speakers = {turn.memory.user_id for turn in (*passage.earlier, *passage.new)}
        calendars = {user_id: calendar_of(own, user_id) for user_id in speakers}
    if len(newest) > _BELIEFS or core:
        beliefs = [*core, *_recalled(ledger, caller, said)]
    unique = {one.id: one for one in (*beliefs, *newest) if _may_touch(said[0], one)}
    shown = list(unique.values())[:_BELIEFS]
    return prompt.prompts(
        passage.new, passage.earlier, shown, predicates, passage.room, calendars, future
    )


def _placed(view: View, records: Sequence[int]) -> list[_Placed]:
    memories = {one.position: one for one in view.rows(MEMORIES).at(records)}
    stored = log.at(view.connection, view.head.tenant_id, sorted(memories)) if memories else []
    return [
        _Placed(
            event,
            SourceTurn(
                as_shown(memories[entry.record], view.settings), event.named, event.own_user
            ),
        )
        for entry in sorted(view.catalog.entries(stored), key=lambda entry: entry.record)
        if isinstance(event := entry.event, TurnRecorded)
    ]


def _follows(one: _Placed, before: _Placed) -> bool:
    is_near = 0 <= one.event.place - before.event.place <= _GAP_TURNS
    return is_near and one.event.project == before.event.project


def _is_assistant(one: _Placed) -> bool:
    return one.event.role == "assistant"


def _may_touch(turn: Memory, belief: Belief) -> bool:
    is_own = (belief.user_id, belief.project) == (turn.user_id, turn.project)
    return is_own and belief.agent_id in (None, turn.agent_id) and not is_unindexed(belief)


def _beliefs_of(view: View, turn: Memory) -> tuple[list[Belief], list[Belief]]:
    """The user's newest and, if those are not all, the ones that any turn may well be about."""
    assert turn.user_id is not None
    own = dataclasses.replace(view, scope=Scope(turn.user_id, turn.agent_id))
    read = belief_model.known_of(own, turn.user_id).all(limit=_BELIEFS_READ)
    newest = [one for one in read if _may_touch(turn, one)]
    if len(newest) <= _BELIEFS and len(read) < _BELIEFS_READ:
        return newest, []
    about = belief_model.holding(own).where(subject=USER_PREFIX + turn.user_id)
    slots = [slot_key(turn.user_id, turn.project, one) for one in BUILT_IN_AS_ONE]
    return newest, about.among("slot_key", slots).all(limit=len(slots))


def _not_holding(view: View, turn: Memory) -> tuple[list[Belief], list[Belief]]:
    """The user's beliefs that have yet to begin, and those that ended last."""
    assert turn.user_id is not None
    own = dataclasses.replace(view, scope=Scope(turn.user_id, turn.agent_id))
    rows, later = own.rows(belief_model.BELIEFS).where(user_id=turn.user_id), view.now.micros + 1
    rows = rows.between("valid_from", later, None).between("valid_to", later, None)
    future = rows.all(limit=_FUTURE_BELIEFS)
    ended = belief_model.lately_ended(own, turn.user_id, _BELIEFS_READ)
    return (
        [belief for belief in future if _may_touch(turn, belief)],
        [belief for belief in ended if not is_void(belief)],
    )


def _recalled(ledger: Ledger, caller: Caller, said: Sequence[Memory]) -> list[Belief]:
    each = _QUERY_CHARACTERS // len(said)
    search = RecallQuery(
        query="\n".join(one.content[: max(each, 200)] for one in said),
        kinds=["belief"],
        limit=_BELIEFS * 2 // 3,
        project=said[0].project,
        reinforce=False,
    )
    speaker = replace(caller, scope=Scope(said[0].user_id, said[0].agent_id))
    return [hit.belief for hit in ledger.run(speaker, recall, search).value.items if hit.belief]


def _predicates(view: View, turn: Memory, beliefs: Sequence[Belief]) -> list[Predicate]:
    """The built-in, the user's own and the declared. Another user's could tell of that user."""
    declared = {one.name: one for one in view.rows(PREDICATES).all(limit=_BELIEFS_READ)}
    used = {one.predicate: one.cardinality for one in beliefs if _may_touch(turn, one)}
    # What is the same for every user comes first, so that a server can cache more of the prompt.
    common = [*sorted(BUILT_IN_AS_ONE), *list(declared)[:_PREDICATES]]
    names = list(dict.fromkeys([*common, *list(used)[:_PREDICATES]]))
    agent_id = turn.agent_id or turn.written_by.agent_id
    agent = view.find(AGENTS, agent_id) if agent_id else None
    if agent and not agent.deleted and agent.memory_policy.allowed_predicates is not None:
        names = agent.memory_policy.allowed_predicates[:_PREDICATES]
    return [
        Predicate(name, cardinality_of(name, declared.get(name)), name in BUILT_IN_AS_ONE)
        for name in names
    ]
