"""Which subjects, slots and users there are. It has no table of its own."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, islice
from operator import itemgetter
from typing import Any, NamedTuple

import sqlalchemy as sa

from ledger.domain.core.likeness import folded_text
from ledger.domain.core.name_search import has_words, words_sought
from ledger.domain.core.scope import USER_PREFIX, WHOLE_TENANT
from ledger.domain.slot_keys import slot_key
from ledger.projections.beliefs.beliefs import BELIEFS, holding
from ledger.projections.beliefs.relationships import RELATIONSHIPS
from ledger.projections.decisions.decisions import DECISIONS
from ledger.projections.memories.memories import MEMORIES
from ledger.projections.people.signals import SIGNALS
from ledger.store.db.sql import TEXT, Row, beyond_ascii
from ledger.store.models.records import RecordTable
from ledger.store.models.rows import Rows, read_cursor, write_cursor
from ledger.store.models.view import View
from ledger.wire.beliefs import Belief
from ledger.wire.common import Page

_MOST_SIGNALS = 1000
_STEP_ROWS = 200
_STEP_SUBJECTS = 2000
_FIRST_NAME = "\x01"
"""No name is empty or has a NUL. So this is the least, and the next after a name ends in it."""
_NAMING = ("display_name", "name")
_SUBJECT, _COUNT, _NEWEST = BELIEFS.c.subject, sa.func.count(), sa.func.max(BELIEFS.c.record)
_BARE_SUBJECT = sa.func.replace(_SUBJECT, sa.literal_column("''''"), sa.literal_column("''"))
"""Without its apostrophes."""
# The databases know the case of A to Z only, so they leave other letters to `has_words`.
_MAY_BE_SPELT = sa.or_(
    _BARE_SUBJECT.ilike(sa.bindparam("pattern", type_=TEXT), escape="/"), beyond_ascii(_SUBJECT)
)


class Group(NamedTuple):
    """The records that share a key. `is_whole`: they are all of them."""

    key: Any
    records: list[int]
    is_whole: bool


def subjects(view: View, start: str, limit: int, among: Sequence[str] | None) -> list[Row]:
    """Name, number of beliefs and newest record, by name."""
    rows = view.rows(BELIEFS)
    rows = rows.between("subject", start, None) if among is None else rows.among("subject", among)
    return _by_subject(rows, limit, _COUNT, _NEWEST)


def slots(view: View, subject: str, cursor: str | None, limit: int, most: int) -> Page[Group]:
    """A subject's slots by predicate, each with up to `most` of its beliefs."""
    groups = list(unordered_slots(view, subject, most))
    firsts = view.rows(BELIEFS).among("record", [group.records[0] for group in groups])
    rows = firsts.values(BELIEFS.c.record, BELIEFS.c.predicate)
    predicates = {record: folded_text(predicate) for record, predicate in rows}
    groups.sort(key=lambda group: (predicates[group.records[0]], group.key))
    keys, first = [group.key for group in groups], read_cursor(cursor)[0] if cursor else None
    start = keys.index(first) if first in keys else 0
    end = start + limit
    return Page(groups[start:end], write_cursor(keys[end]) if len(keys) > end else None)


def unordered_slots(view: View, subject: str, most: int) -> Iterator[Group]:
    return _groups(view, BELIEFS, "slot_key", 0, most, subject=subject)


def users(view: View, start: str) -> Iterator[str]:
    """By id, those with a belief, a memory, a signal or a decision."""
    tables: list[RecordTable[Any]] = [BELIEFS, MEMORIES, SIGNALS, DECISIONS]
    each = (_groups(view, table, "user_id", start or _FIRST_NAME, 0) for table in tables)
    merged = heapq.merge(*(map(itemgetter(0), one) for one in each))
    return (user_id for user_id, _same in groupby(merged))


def users_called(view: View, text: str, start: str) -> Iterator[str]:
    """By id, those who have the text's words in their id or in a name that holds."""
    words, every = words_sought(text), users(view, start)
    while step := {USER_PREFIX + user_id: user_id for user_id in islice(every, _STEP_SUBJECTS)}:
        names = _names(holding(view).among("predicate", _NAMING).among("subject", list(step)))
        named = {subject for subject, name in names if has_words(name, words)}
        for subject, user_id in step.items():
            if subject in named or has_words(user_id, words):
                yield user_id


def has_several_users(view: View) -> bool:
    """Whether the tenant has now, whatever the view's scope and position."""
    tenant = replace(view, scope=WHOLE_TENANT, position=view.head.position)
    tables: list[RecordTable[Any]] = [MEMORIES, BELIEFS, RELATIONSHIPS, SIGNALS, DECISIONS]
    found: set[str] = set()
    for table in tables:
        start, user = _FIRST_NAME, table.c.user_id
        while len(found) < 2:
            later = tenant.rows(table).between("user_id", start, None)
            if not (rows := later.values(user, order_by=(user,), limit=1, along="user_id")):
                break
            found.add(rows[0][0])
            start = _after(rows[0][0])
    return len(found) > 1


def users_with_signals(view: View, start: str, limit: int) -> list[Group]:
    return list(islice(_groups(view, SIGNALS, "user_id", start, _MOST_SIGNALS), limit))


def name_of(view: View, subject: str) -> str | None:
    """The name that holds in the subject's own slot, outside any project."""
    owner = subject.removeprefix(USER_PREFIX) if subject.startswith(USER_PREFIX) else None
    keys = [slot_key(owner, None, one) for one in _NAMING]
    rows = holding(view).where(subject=subject).among("slot_key", keys)
    return next((name for _subject, name in _names(rows.among("predicate", _NAMING))), None)


def called(view: View, text: str, start: str, limit: int) -> dict[str, str | None]:
    """The subjects that have the text's words in them or in a name that holds, with that name."""
    if not (words := words_sought(text)):
        return {}
    spelt = list(islice(_spelt_with(view, words, start), limit))
    found: dict[str, str | None] = dict.fromkeys(spelt)
    end = spelt[-1] if len(spelt) == limit else None

    def naming() -> Rows[Belief]:
        return holding(view).among("predicate", _NAMING).between("subject", None, end)

    for step in _steps(naming, start):
        names = _names(naming().among("subject", step))
        found |= {subject: name for subject, name in names if has_words(name, words)}
        if len(found) >= len(spelt) + limit:
            break
    return dict(sorted(found.items())[:limit])


def _names(rows: Rows[Belief]) -> list[tuple[str, str]]:
    return [(one.subject, one.value) for one in rows.all() if isinstance(one.value, str)]


def _spelt_with(view: View, words: Sequence[str], start: str) -> Iterator[str]:
    sought = max(words, key=len)
    pattern = f"%{sought.translate({ord(one): f'/{one}' for one in '/%_'})}%"
    for step in _steps(lambda: view.rows(BELIEFS).filter(_MAY_BE_SPELT, pattern=pattern), start):
        yield from (one for one in step if has_words(one, words))


def _steps(rows: Callable[[], Rows[Belief]], start: str) -> Iterator[list[str]]:
    """The subjects of these beliefs, in order."""
    while found := _by_subject(rows().between("subject", start, None), _STEP_SUBJECTS):
        yield [subject for (subject,) in found]
        if len(found) < _STEP_SUBJECTS:
            return
        start = _after(found[-1][0])


def _by_subject(rows: Rows[Belief], limit: int, *more: sa.ColumnElement[Any]) -> list[Row]:
    by_name = (_SUBJECT,)
    return rows.values(
        _SUBJECT, *more, group_by=by_name, order_by=by_name, limit=limit, along="subject"
    )


def _groups(
    view: View, table: RecordTable[Any], column: str, start: int | str, most: int, **equal: str
) -> Iterator[Group]:
    """It walks an index from `start`, and leaps over a group that has more than `most`."""
    key, step = table.c[column], most + _STEP_ROWS
    while True:
        rows = view.rows(table).where(**equal).between(column, start, None)
        found = rows.values(key, table.c.record, order_by=(key,), limit=step, along=column)
        groups = [(one, [row[1] for row in own]) for one, own in groupby(found, itemgetter(0))]
        if len(found) == step:
            last, records = groups[-1]
            start = _after(last) if len(records) > most else groups.pop()[0]
        yield from (Group(one, own[:most], len(own) <= most) for one, own in groups)
        if len(found) < step:
            return


def _after(key: Any) -> Any:
    return key + (_FIRST_NAME if isinstance(key, str) else 1)
