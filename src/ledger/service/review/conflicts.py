"""A conflict beside all that its answer could touch, and an answer to just that."""

from dataclasses import replace
from hashlib import sha256
from typing import Literal

from msgspec import Struct

from ledger.domain.core.likeness import folded_text
from ledger.domain.core.scope import Scope
from ledger.domain.intake import review as rules
from ledger.domain.intake.proposal_effects import spellings
from ledger.domain.slot_keys import slot_key, value_key
from ledger.projections.beliefs.beliefs import BELIEFS, holding
from ledger.projections.intake.intake import INTAKE, pending
from ledger.service.beliefs import predicates
from ledger.service.engine.use_cases import reads, writes
from ledger.service.engine.write import Write
from ledger.service.intake import intake
from ledger.service.review import changes
from ledger.service.review.changes import ShownEvent
from ledger.service.review.rehearsals import Rehearsal
from ledger.store.models.presenting import present, present_all
from ledger.store.models.view import View
from ledger.wire.beliefs import Belief
from ledger.wire.codec import encode
from ledger.wire.common import Id, Input, Text
from ledger.wire.errors import ConflictError, ForbiddenError, NotFoundError, ValidationError
from ledger.wire.intake import IntakeAction, IntakeItem, IntakeResolution
from ledger.wire.time import Time

Listed = Literal["waiting", "unresolved", "resolved"]


class CaseQuery(Input):
    ids: list[Id]


class Ruling(Input):
    """A person's answer to a conflict. `seen` is the `version` of the case that was shown."""

    action: IntakeAction
    reason: Text | None = None
    seen: Text | None = None


class Option(Struct, frozen=True):
    """An answer that can work, and the `changes` that it would make if it were given at `at`.

    `loses_start`: the value would hold from a later day than the item gives.
    """

    action: IntakeAction
    changes: list[ShownEvent]
    at: Time
    loses_start: bool = False


class Case(Struct, frozen=True, kw_only=True):
    """A conflict, with all that a person needs to resolve it.

    `against` is the belief that the item first clashed with, which a correction is about.

    `holding` hold now in the item's place, and `others` at another time that it concerns.
    `options` are the answers beside `keep`, and `changes` are what its resolution did.
    """

    item: IntakeItem
    against: Belief | None
    holding: list[Belief]
    others: list[Belief]
    options: list[Option]
    changes: list[ShownEvent]

    @property
    def version(self) -> str:
        """A repeat of a belief changes nothing that an answer depends on."""
        beliefs = filter(None, [self.against, *self.holding, *self.others])
        states = [(b.id, b.status, b.corrected, b.valid_to, b.pinned) for b in beliefs]
        effects = [
            (option.action, option.loses_start, [change.type for change in option.changes])
            for option in self.options
        ]
        return sha256(encode([states, len(self.holding), effects])).hexdigest()


@reads()
def count(view: View, listed: Listed) -> int:
    """Count the conflicts in one list."""
    if listed == "waiting":
        return pending(view, None).count()
    return view.rows(INTAKE).where(status="conflict", resolved=int(listed == "resolved")).count()


@reads()
def cases(view: View, query: CaseQuery) -> list[Case]:
    """Give the cases of those of these items that exist in scope."""
    items = (view.find(INTAKE, one) for one in query.ids)
    return [_case(view, item) for item in items if item and item.status == "conflict"]


@writes("review.settle")
def settle(write: Write, item_id: str, answer: Ruling) -> IntakeItem:
    """Resolve a conflict, unless someone else has, or its case is no longer the one seen."""
    item = write.get_to_change(INTAKE, item_id)
    if item.resolution is not None:
        raise ConflictError("it had already been resolved")
    if answer.seen is not None and answer.seen != _case(write.view(), item).version:
        raise ConflictError("what is believed has changed since you looked")
    resolution = IntakeResolution(action=answer.action, reason=answer.reason)
    return intake.resolve.function(write, item_id, resolution)


def _case(view: View, item: IntakeItem) -> Case:
    against = view.find(BELIEFS, item.belief_id or "")
    now, first = _in_place(view, item, view.now), [against] if against else []
    then = [
        one for time in rules.times_at_stake(item, against) for one in _in_place(view, item, time)
    ]
    others = {one.id: one for one in [*first, *then] if one not in now}
    options = (_option(view, item, action) for action in rules.overrulings_for(item, against))
    changed_at = None if item.resolution == "keep" else item.resolved_at
    return Case(
        item=present(view, INTAKE, item),
        against=against and present(view, BELIEFS, against),
        holding=present_all(view, BELIEFS, now),
        others=present_all(view, BELIEFS, list(others.values())),
        options=[option for option in options if option is not None],
        changes=changes.made_at(view, changed_at) if changed_at else [],
    )


def _option(view: View, item: IntakeItem, action: IntakeAction) -> Option | None:
    """None if the answer would be refused."""
    if item.act == "forget":
        # Forgetting queries what it has just written, which a rehearsal cannot do.
        return Option(action, [], view.now)
    rehearsal = Rehearsal(view)
    try:
        result = intake.overrule(rehearsal, item, IntakeResolution(action=action))
    except (ConflictError, ForbiddenError, NotFoundError, ValidationError):
        return None
    return Option(action, rehearsal.changes(), rehearsal.now, rules.loses_its_start(item, result))


def _in_place(view: View, item: IntakeItem, time: Time) -> list[Belief]:
    """The item's agent's own and the shared. Among many values, only those that it names."""
    project = item.attributes.project if item.attributes else None
    slot = (item.user_id, project, folded_text(item.predicate))
    # For no agent, so that an agent's own belief does not hide a shared one, which may also end.
    rows = holding(replace(view, scope=Scope(view.scope.user_id)), time)
    rows.where(subject=item.subject, slot_key=slot_key(*slot))
    if predicates.rule_in(view, item.predicate).cardinality == "many":
        named = (item.value, item.replaces, item.existing_value)
        rows.among("value_key", [value_key(one) for value in named for one in spellings(value)])
    return [
        one
        for one in rows.all()
        if (one.user_id, one.project, folded_text(one.predicate)) == slot
        if one.agent_id in (None, item.agent_id)
    ]
