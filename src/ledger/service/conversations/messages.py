"""Add a conversation's messages, and read a thread back."""

from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from ledger.domain.conversations import branches, replies, resends
from ledger.domain.conversations import conversations as rules
from ledger.domain.conversations.conversations import Arrival
from ledger.domain.conversations.resends import StoredTurn
from ledger.domain.core.copies import check_copies
from ledger.domain.memories import fading
from ledger.projections.conversations import threads
from ledger.projections.conversations.conversations import StoredConversation
from ledger.projections.memories.memories import MEMORIES
from ledger.service.conversations import evidence
from ledger.service.conversations.masking import masked
from ledger.service.core.unnamed_user import require_one_user
from ledger.service.engine.callers import Caller
from ledger.service.engine.ledger import Ledger
from ledger.service.engine.tasks import task
from ledger.service.engine.use_cases import Reply, reads, serves, writes
from ledger.service.engine.write import Write
from ledger.service.extraction.waiting import with_extraction
from ledger.service.memories import forgetting, late_echoes, summaries
from ledger.service.memories.masked_turns import as_shown
from ledger.service.memories.memories import defaults_of
from ledger.service.process.recent_vectors import OwnedText
from ledger.store.models.presenting import present_page
from ledger.store.models.view import View
from ledger.wire import endpoints
from ledger.wire.common import Page, Record
from ledger.wire.conversations import Added, NewMessages, ThreadQuery
from ledger.wire.memories import Memory


@serves(endpoints.MESSAGES_ADD)
@task("writer", waits=lambda request: request.wait)
def add(ledger: Ledger, caller: Caller, request: NewMessages) -> Reply[Added]:
    """Store the user's and the assistant's turns as memories, apart from those already stored."""
    request, count = masked(request, ledger.settings, partial(ledger.view, caller))
    ledger.embedder.ahead(_last_exchange(caller, request))
    stored = ledger.run(caller, store, request)
    counted = replace(stored, value=replace(stored.value, masked=count))
    return with_extraction(ledger, caller, request, counted)


def _last_exchange(caller: Caller, request: NewMessages) -> list[OwnedText]:
    """What the next search will want the vectors of, even if the whole history was sent."""
    tenant_id, user_id = caller.credential.tenant_id, request.user_id or caller.scope.user_id
    return [
        OwnedText(tenant_id, message.user_id or user_id, text)
        for message in request.messages[-2:]
        if message.role in ("user", "assistant") and (text := rules.text_of(message.content))
    ]


@writes("messages.store")
def store(write: Write, request: NewMessages) -> Added:
    return store_turns(write, request)


def store_turns(write: Write, request: NewMessages, *, is_import: bool = False) -> Added:
    """It decides under the head's lock, so resends that overlap in time add each turn once."""
    replies.require_replies(request.messages)
    turns = rules.turns_of(request, write.scope)
    name = rules.conversation_of(write.scope.owner_for(request), request.thread)
    hashes = (one for turn in turns for one in (turn.digest, turn.key) if one)
    view = write.view()
    conversation = StoredConversation(view, write.unit(MEMORIES), name, hashes)
    is_thread = request.thread is not None
    plan = resends.plan(turns, conversation, is_thread=is_thread, is_import=is_import)
    cited = {cited for turn, _versions in plan.turns for cited in turn.message.evidence or ()}
    citable = evidence.citable(view, cited)
    answers = replies.answers_out_of_order(turns, plan, conversation)
    extract = request.extract and write.settings.extractor is not None
    defaults = defaults_of(write.settings)
    arrival = Arrival(request, name, plan.resent, extract, defaults, write.now)
    parts = [rules.parts_of(turn, write.settings.max_text_bytes) for turn, _versions in plan.turns]
    copies = sum(map(len, parts))
    check_copies("metadata", request.metadata, copies, "turn", write.settings.max_request_bytes)
    if is_thread:
        write.emit(branches.switch(turns, plan, conversation))
    edited = [version.record for _turn, versions in plan.turns for version in versions]
    for record in edited:
        write.unit(MEMORIES).want_record(record)
    old = [memory for record in edited if (memory := write.unit(MEMORIES).at(record))]
    forgetting.drop_held_facts(write, old, rules.REPLACED)
    items, place = [], conversation.length
    saw: dict[str, list[Record]] = {}
    for (turn, versions), texts in zip(plan.turns, parts, strict=True):
        if versions:
            standing = _replace(write, versions)
        else:
            standing = rules.Placement(place)
            place += 1
        for text in texts:
            event = rules.record(turn, text, arrival, standing, write.mint(MEMORIES))
            event = replies.with_provenance(event, turn.message, citable, answers.get(turn.digest))
            write.emit([event])
            items.append(fading.as_of(write.written(MEMORIES, event.id), None, write.now))
            if evidence_ids := turn.message.evidence:
                known = citable.records
                saw[event.id] = [known[name] for name in evidence_ids if name in known]
    has_forgotten = late_echoes.forget_turns(write, saw)
    if is_thread and items and (asked := _answered_unseen(plan.turns[0][0], conversation)):
        for part in items[: len(parts[0])]:
            has_forgotten |= late_echoes.forget_exchange(write, part, asked.record)
    if has_forgotten:
        items = [replace(item, status=write.written(MEMORIES, item.id).status) for item in items]
    skipped = len(request.messages) - len(plan.turns)
    return Added(items, skipped, evidence_dropped=replies.dropped(cited, citable))


@serves(endpoints.MESSAGES_QUERY)
@reads()
def query(view: View, query: ThreadQuery) -> Page[Memory]:
    """List a thread's active turns, oldest first. Reading does not reinforce."""
    require_one_user(view, query)
    page = present_page(view, MEMORIES, threads.page(view, query))
    return Page([as_shown(turn, view.settings) for turn in page.items], page.next_cursor)


def _answered_unseen(turn: rules.Turn, conversation: StoredConversation) -> StoredTurn | None:
    """The stored turn that this one answers, if it is a reply that does not say what it saw."""
    message = turn.message
    if turn.role != "assistant" or message.evidence or message.seen_position is not None:
        return None
    last = conversation.at(conversation.length - 1) if conversation.length else ()
    return last[-1] if last and last[-1].by_user else None


def _replace(write: Write, versions: Sequence[StoredTurn]) -> rules.Placement:
    standing = [
        memory
        for version in versions
        if (memory := write.unit(MEMORIES).at(version.record)) and memory.status != "retracted"
    ]
    for memory in standing:
        summaries.retract(write, write.written(MEMORIES, memory.id), rules.REPLACED)
    first, latest = versions[0], write.unit(MEMORIES).at(versions[-1].record)
    time = None if latest is None else latest.occurred_at
    offset = None if latest is None else latest.utc_offset_minutes
    return rules.Placement(first.place, first.record, time, bool(standing), offset)
