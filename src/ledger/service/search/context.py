"""Context for a prompt."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from msgspec.structs import replace

from ledger.domain.knowledge.briefings import one_line
from ledger.domain.people.signals import require_user
from ledger.domain.search.context import Composition, compose
from ledger.domain.search.context_budget import Part
from ledger.domain.search.context_choice import LONG_CHARACTERS, Match, Material
from ledger.domain.search.context_lines import Line
from ledger.domain.search.context_sources import Sources
from ledger.domain.search.outdated import Outdated
from ledger.domain.search.small_talk import is_small_talk
from ledger.recall.index import Index
from ledger.recall.leads import Lead
from ledger.service.core.calendars import calendar_of
from ledger.service.engine.callers import Caller
from ledger.service.engine.ledger import Ledger, as_asked
from ledger.service.engine.tasks import task
from ledger.service.engine.use_cases import Reply, serves
from ledger.service.memories.masked_turns import as_shown
from ledger.service.memories.memory_uses import note_served
from ledger.service.people.people import identity_in
from ledger.service.search import context_records, indexes, recall
from ledger.service.search.context_records import MOST_WEIGHED, Search, Shown
from ledger.service.search.indexes import asks_past
from ledger.service.search.meanings import excerpts
from ledger.service.search.outdated import what_is_outdated
from ledger.settings import Settings
from ledger.store.models.view import View
from ledger.wire import endpoints
from ledger.wire.beliefs import Belief
from ledger.wire.context import Context, ContextQuery, turn_digest
from ledger.wire.memories import Memory
from ledger.wire.recall import RecallQuery

_HITS = 200
_WORDS_PER_KNOWN_TURN = 30
_MARK_CHARACTERS = 200


@serves(endpoints.CONTEXT)
@task()
def build(ledger: Ledger, caller: Caller, query: ContextQuery) -> Reply[Context]:
    """Write what is known of a user as XML or Markdown, within a budget of tokens."""
    made = composed(ledger, caller, query)
    if not asks_past(query):
        served = set(made.context.ids)
        memories = (record for record in made.material.records if isinstance(record, Memory))
        note_served(ledger, caller, (memory for memory in memories if memory.id in served))
    return Reply(made.context, made.context.position)


def composed(ledger: Ledger, caller: Caller, query: ContextQuery) -> Composition:
    """It only reads, so nothing counts as used."""
    user_id = require_user(query.user_id or caller.scope.user_id)
    caller = replace(caller, scope=caller.scope.narrowed(user_id, None))
    digests = set(query.without.split("-")) if query.without else set()
    leads = _leads(ledger, caller, query, len(digests))
    # The search ran in an earlier snapshot, so what it found is read in this one.
    with _snapshot(ledger, caller, query) as (view, index):
        identity = identity_in(view, user_id, MOST_WEIGHED, query.project)
        search = None if index is None else Search(leads, index, len(digests))
        read = context_records.read(view, identity, query, search)
        stored = {
            record.id: record for record in read.records.values() if isinstance(record, Memory)
        }
        stale, calendar = what_is_outdated(view, stored.values()), calendar_of(view, user_id)
    matches = _matches(leads, read.records, stale)
    shown = _masking_and_marking(stored, stale, ledger.settings)
    facts = (record for record in read.records.values() if isinstance(record, Belief))
    material = Material(
        records=list(read.records.values()),
        calendar=calendar,
        today=calendar.today(view.now),
        matches=None if query.query is None else matches,
        parts={} if query.query is None else _parts(ledger, caller, query.query, matches, stored),
        known=_known(stored, matches, digests),
        is_whole=read.is_whole,
        as_shown=shown,
        sources=Sources(facts, stored, calendar, shown),
    )
    identity = replace(identity, omitted=identity.omitted + read.unread)
    most_ids = ledger.settings.limits.batch_items
    return compose(identity, query.format, query.max_tokens, material, most_ids)


def _leads(ledger: Ledger, caller: Caller, query: ContextQuery, known_turns: int) -> list[Lead]:
    """A word takes two tokens, so these are about twice as many as can be shown."""
    if query.query is None:
        return []
    search = RecallQuery(
        query=query.query, limit=_HITS, as_of=query.as_of, as_of_position=query.as_of_position
    )
    most_words = max(query.max_tokens, _HITS) + _WORDS_PER_KNOWN_TURN * known_turns
    leads = recall.leads(ledger, caller, search, most_words, query.project)
    if is_small_talk(query.query):  # What matches "Thanks!" best is other thanks.
        return [lead._replace(is_beside=True) for lead in leads]
    return leads


@contextmanager
def _snapshot(
    ledger: Ledger, caller: Caller, query: ContextQuery
) -> Iterator[tuple[View, Index | None]]:
    """Without a query, no index is built."""
    if query.query is not None:
        with indexes.current(ledger, caller, query) as (view, index):
            yield view, index
    else:
        with ledger.view(caller) as present:
            yield as_asked(present, query), None


def _matches(
    leads: Sequence[Lead], records: Mapping[int, Shown], stale: Mapping[str, Outdated]
) -> list[Match]:
    """An outdated memory needs the beliefs that hold in its place."""
    ids: dict[int | None, str] = {position: record.id for position, record in records.items()}
    matches = []
    for lead in leads:
        if (name := ids.get(lead.position)) is not None:
            needs = [ids[position] for position in lead.later if position in ids]
            if name in stale:
                needs += [belief.id for belief in stale[name].current]
            beside = ids.get(lead.question), ids.get(lead.answer)
            matches.append(Match(name, lead.points, lead.is_beside, *beside, needs))
    return matches


def _parts(
    ledger: Ledger,
    caller: Caller,
    query: str,
    matches: Sequence[Match],
    stored: Mapping[str, Memory],
) -> dict[str, Part]:
    """How each long text is cut. Of short ones, which save little, only the best match may be."""
    names = {name for match in matches for name in (match.id, match.question, *match.needs)}
    long = {
        name: as_shown(memory, ledger.settings)
        for name, memory in stored.items()
        if name in names and (len(memory.content) > LONG_CHARACTERS or name == matches[0].id)
    }
    return excerpts(ledger, caller, query, list(long.values()))


def _known(stored: Mapping[str, Memory], matches: Sequence[Match], digests: set[str]) -> set[str]:
    """The "yes" that the prompt has is not the "yes" to a question that it lacks."""
    if not digests:
        return set()
    known = {name for name, memory in stored.items() if turn_digest(memory.content) in digests}
    return known - {match.id for match in matches if match.question and match.question not in known}


def _masking_and_marking(
    stored: Mapping[str, Memory], stale: Mapping[str, Outdated], settings: Settings
) -> Callable[[Line], Line]:
    def shown(line: Line) -> Line:
        if (memory := stored.get(line.ids[0])) is None:
            return line
        text = as_shown(memory, settings).content
        if memory.id not in stale and text == line.text:
            return line
        status = _mark(stale[memory.id]) if memory.id in stale else {}
        return replace(line, text=text, attributes=status | dict(line.attributes))

    return shown


def _mark(stale: Outdated) -> dict[str, str]:
    """A long passage is named by its start."""
    if not stale.parts:
        return {"status": "outdated"}
    return {"outdated": one_line(" … ".join(stale.parts), _MARK_CHARACTERS)}
