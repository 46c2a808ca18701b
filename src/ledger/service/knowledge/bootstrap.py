"""Seed a user's knowledge from old conversations, and take that back."""

from collections.abc import Iterator
from hashlib import sha256

from ledger.domain.beliefs.belief_events import BeliefAmended, BeliefRetracted
from ledger.domain.core.scope import Owner, owner_of
from ledger.domain.core.values import canonical
from ledger.domain.knowledge import knowledge as rules
from ledger.projections.beliefs.beliefs import BELIEFS
from ledger.projections.knowledge import knowledge as model
from ledger.projections.memories.memories import MEMORIES
from ledger.service.engine.use_cases import serves, writes
from ledger.service.engine.write import Write
from ledger.service.extraction.undo import undo_for_turns
from ledger.service.knowledge import signing_keys
from ledger.service.knowledge.knowledge import as_user, ever_named
from ledger.service.memories import summaries
from ledger.store.log import receipts
from ledger.wire import endpoints
from ledger.wire.errors import LedgerError
from ledger.wire.knowledge import NewKnowledge, Seeded, SeedRemoval, Seeds, Unseeded

_UNDONE = {"bootstrap": "undone"}
_IN_A_TRANSCRIPT = MEMORIES.c.thread.startswith(rules.BOOTSTRAP_THREAD)


def _prepare(write: Write, seeds: Seeds) -> Iterator[None]:
    for item in seeds.items:
        write.unit(BELIEFS).want(model.BY_NAME, (item.subject, item.predicate))
    yield


@serves(endpoints.BOOTSTRAP_SEED)
@writes("bootstrap.seed", prepare=_prepare)
def seed(write: Write, seeds: Seeds) -> Seeded:
    """Add the objects that are new. None replaces another, or brings back a deleted one."""
    scope = write.scope.narrowed(seeds.user_id, None)
    owners = [scope.owner_for(item, item.subject) for item in seeds.items]
    keys = list(map(_import_key, seeds.items, owners))
    taken = receipts.buried(write.appender.connection, write.appender.head, "import", keys)
    added = []
    for index, (item, owner, key) in enumerate(zip(seeds.items, owners, keys, strict=True)):
        if key in taken or _is_known(write, item, owner):
            continue
        taken.add(key)
        added.append(index)
        if seeds.dry_run:
            continue
        try:
            signature = signing_keys.accept(write, item, owner)
        except LedgerError as error:
            raise error.within(f"items[{index}]") from None
        new_id, write.import_key = write.mint(BELIEFS)(), key
        write.emit([rules.asserted(item, signature, owner, write.now, new_id, "import")])
    return Seeded(added)


@serves(endpoints.BOOTSTRAP_UNDO)
@writes("bootstrap.undo")
def undo(write: Write, command: SeedRemoval) -> Unseeded:
    """Delete what was seeded, unless it has since been pinned or written again."""
    seeded = [
        one
        for one in model.own(as_user(write.view(), command)).all()
        if one.source == "import" and not (one.pinned or one.reinforcements or one.supersedes)
    ]
    if not command.dry_run:
        for one in seeded:
            write.unit(BELIEFS).want_record(one.position)
        for one in seeded:
            marked = BeliefAmended(id=one.id, owner=owner_of(one), metadata=_UNDONE)
            write.emit([marked, BeliefRetracted(id=one.id, owner=owner_of(one))])
    return Unseeded(list(map(rules.present, seeded)), _take_back_turns(write, command))


def _take_back_turns(write: Write, command: SeedRemoval) -> int:
    view = as_user(write.view(), command)
    own = view.rows(MEMORIES).where(user_id=view.scope.user_id)
    found = own.filter(_IN_A_TRANSCRIPT).all()
    turns = [one for one in found if one.role and one.status != "retracted"]
    if not command.dry_run:
        undo_for_turns(write, turns)
        for turn in turns:
            summaries.retract(write, write.written(MEMORIES, turn.id), "undone")
    return len(turns)


def _import_key(item: NewKnowledge, owner: Owner) -> str:
    identity = ["knowledge", owner, item.project or None, item.subject, item.predicate]
    return sha256(canonical(identity)).hexdigest()[:32]


def _is_known(write: Write, item: NewKnowledge, owner: Owner) -> bool:
    """An equal value in another project counts, since it may have been moved there."""
    return any(
        one.metadata != _UNDONE
        and (one.project == (item.project or None) or one.value == item.object_value)
        for one in ever_named(write, owner.user_id, item)
    )
