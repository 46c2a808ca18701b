"""Context for a prompt."""

from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from ledger.domain.people.signals import require_user
from ledger.domain.search.context import Part, context_of
from ledger.projections.beliefs import beliefs, relationships
from ledger.projections.memories import memories
from ledger.service.engine.callers import Caller
from ledger.service.engine.ledger import Ledger, as_asked
from ledger.service.engine.tasks import task
from ledger.service.engine.use_cases import Reply, serves
from ledger.service.memories.masked_turns import as_shown
from ledger.service.memories.memory_uses import note_served
from ledger.service.people.people import identity_in
from ledger.service.search.indexes import asks_past
from ledger.service.search.meanings import excerpts
from ledger.service.search.outdated import outdated_or_echoing
from ledger.service.search.recall import recall
from ledger.store.models.presenting import present_all
from ledger.store.models.records import COMMON, R
from ledger.store.models.rows import Rows
from ledger.store.models.view import View
from ledger.wire import endpoints
from ledger.wire.beliefs import Belief
from ledger.wire.context import Context, ContextQuery, turn_digest
from ledger.wire.memories import Memory
from ledger.wire.people import Identity
from ledger.wire.recall import Hit, RecallQuery

_HITS = 30
_CANDIDATES = 2000
"""Of each kind, so many are weighed: the pinned ones, then the newest. A query reaches them all.

Tenant knowledge comes last and may be vast, so of that no more are weighed than there are tokens.
"""


@serves(endpoints.CONTEXT)
@task()
def build(ledger: Ledger, caller: Caller, query: ContextQuery) -> Reply[Context]:
    """Write what is known of a user as XML or Markdown, within a budget of tokens."""
    user_id = require_user(query.user_id or caller.scope.user_id)
    caller = replace(caller, scope=caller.scope.narrowed(user_id, None))
    hits: list[Hit] = []
    parts: dict[str, Part] = {}
    if query.query is not None:
        search = RecallQuery(
            query=query.query,
            limit=_HITS,
            reinforce=False,
            as_of=query.as_of,
            as_of_position=query.as_of_position,
        )
        hits = ledger.run(caller, recall, search).value.items
        parts = excerpts(ledger, caller, query.query, [hit.memory for hit in hits if hit.memory])
    with ledger.view(caller) as present:
        view = as_asked(present, query)
        identity = identity_in(view, user_id, _CANDIDATES)
        records, unread = _beside(view, identity, hits, min(_CANDIDATES, query.max_tokens))
        if query.without:
            sent = set(query.without.split("-"))
            records = [record for record in records if not _is_among(record, sent)]
        edges = relationships.holding(view).where(user_id=user_id).all()
        notes = [one for one in records if isinstance(one, Memory)]
        is_outdated = outdated_or_echoing(view, notes)
    write = partial(
        context_of,
        replace(identity, omitted=identity.omitted + unread),
        query.format,
        query.max_tokens,
        hits=[hit.id for hit in hits],
        max_ids=ledger.settings.limits.batch_items,
        is_outdated=is_outdated,
        parts=parts,
    )
    context, settings = write(records=[*records, *edges]), ledger.settings
    shown = set(context.ids)
    # Few of the candidates are shown and fewer hold a secret, so all are searched only then.
    if any(note.id in shown and as_shown(note, settings) is not note for note in notes):
        beliefs_shown = [record for record in records if isinstance(record, Belief)]
        masked = [as_shown(note, settings) for note in notes]
        context = write(records=[*beliefs_shown, *masked, *edges])
        shown = set(context.ids)
    if not asks_past(query):
        note_served(ledger, caller, (one for one in notes if one.id in shown))
    return Reply(context, context.position)


def _is_among(record: Belief | Memory, digests: set[str]) -> bool:
    return (
        isinstance(record, Memory) and not record.pinned and turn_digest(record.content) in digests
    )


def _beside(
    view: View, identity: Identity, hits: Sequence[Hit], most_common: int
) -> tuple[list[Belief | Memory], int]:
    """Memories, tenant knowledge and hits, and by how many that changes the count of the unread."""
    common, unread = _newest(beliefs.holding(view).where(user_id=COMMON), most_common)
    notes, more = _newest(memories.active(view).where(user_id=identity.user_id), _CANDIDATES)
    public, count = memories.public(view, most_common)
    notes, unread = notes + public, unread + more + count - len(public)

    # The search ran in an earlier snapshot, so its hits are read again in this one.
    named = [belief for person in identity.people for belief in person.beliefs]
    known = {record.position for record in (*identity.memories, *named, *common, *notes)}
    wanted = {record.position for hit in hits if (record := hit.belief or hit.memory)}
    if missing := sorted(wanted - known):
        old_beliefs = beliefs.holding(view).at(missing)
        old_notes = memories.active(view).at(missing)
        common, notes = common + old_beliefs, notes + old_notes
        unread -= len(old_beliefs) + len(old_notes)
    return [
        *present_all(view, beliefs.BELIEFS, common),
        *memories.strengthened(view, notes),
    ], unread


def _newest(rows: Rows[R], limit: int) -> tuple[list[R], int]:
    found = rows.pinned_first(limit)
    return found, rows.count() - len(found) if len(found) == limit else 0
