"""Seed a user's knowledge from old conversations, and take that back."""

from collections.abc import Iterator
from hashlib import sha256

from ledger.domain.beliefs.belief_events import BeliefAmended, BeliefRetracted
from ledger.domain.conversations.conversations import conversation_of, key_of
from ledger.domain.core.scope import Owner, owner_of
from ledger.domain.core.values import canonical
from ledger.domain.knowledge import knowledge as rules
from ledger.projections.beliefs.beliefs import BELIEFS
from ledger.projections.conversations.conversations import StoredConversation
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
from ledger.wire.beliefs import Belief
from ledger.wire.errors import LedgerError
from ledger.wire.knowledge import NewKnowledge, Seed, Seeded, SeedRemoval, Seeds, Unseeded
from ledger.wire.memories import Memory

_UNDONE = {"bootstrap": "undone"}
_IN_A_THREAD = MEMORIES.c.thread.is_not(None)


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
        turns = _turns_of(write, item, owner)
        if any(map(_is_taken_back, turns)):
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
        since = min(item.said_at or write.now, write.now)
        event = rules.asserted(item, signature, owner, since, new_id, "import")
        event.derived_from = tuple(turn.id for turn in turns if turn and turn.status != "retracted")
        write.emit([event])
    return Seeded(added)


@serves(endpoints.BOOTSTRAP_UNDO)
@writes("bootstrap.undo")
def undo(write: Write, command: SeedRemoval) -> Unseeded:
    """Delete what was seeded, unless it has since been pinned or written again."""
    objects = model.own(as_user(write.view(), command)).all()
    seeded = list(filter(_is_as_seeded, objects))
    needed = {name for ko in objects if not _is_as_seeded(ko) for name in ko.derived_from}
    if not command.dry_run:
        for one in seeded:
            write.unit(BELIEFS).want_record(one.position)
        for one in seeded:
            marked = BeliefAmended(id=one.id, owner=owner_of(one), metadata=_UNDONE)
            write.emit([marked, BeliefRetracted(id=one.id, owner=owner_of(one))])
    return Unseeded(list(map(rules.present, seeded)), _take_back_turns(write, command, needed))


def _is_as_seeded(ko: Belief) -> bool:
    return ko.source == "import" and not (ko.pinned or ko.reinforcements or ko.supersedes)


def _turns_of(write: Write, item: Seed, owner: Owner) -> list[Memory | None]:
    """The parts of the turn that it was said in. None stands for one that was erased."""
    if item.thread is None or (key := key_of(owner, item.thread, item.message_id, "")) is None:
        return []
    name = conversation_of(owner, item.thread)
    conversation = StoredConversation(write.view(), write.unit(MEMORIES), name, [key])
    return [conversation.memory(stored) for stored in conversation.with_keys([key]).get(key, ())]


def _is_taken_back(turn: Memory | None) -> bool:
    """One of bootstrap's own may only have been undone. If it was forgotten, so was its seed."""
    return turn is None or (turn.status == "retracted" and not _is_bootstraps(turn))


def _is_bootstraps(turn: Memory) -> bool:
    thread = turn.thread or ""
    return turn.metadata == rules.FROM_BOOTSTRAP or thread.startswith(rules.BOOTSTRAP_THREAD)


def _take_back_turns(write: Write, command: SeedRemoval, needed: set[str]) -> int:
    """`needed` has the ids of the turns that the objects which stay are derived from."""
    view = as_user(write.view(), command)
    own = view.rows(MEMORIES).where(user_id=view.scope.user_id)
    found = filter(_is_bootstraps, own.filter(_IN_A_THREAD).all())
    turns = [turn for turn in found if turn.role and turn.status != "retracted"]
    turns = [turn for turn in turns if turn.id not in needed]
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
