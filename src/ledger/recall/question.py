"""A query, read against the rows that its caller sees: who, when and what it asks about."""

import re
from typing import NamedTuple

import numpy as np

from ledger.domain.core.calendars import Calendar
from ledger.recall import cues
from ledger.recall.arrays import Floats, Integers, Mask
from ledger.recall.dates import periods_in
from ledger.recall.focus import focus_of
from ledger.recall.index import NO_OFFSET, NONE, Index
from ledger.recall.keywords import Keywords
from ledger.recall.terms import names_in
from ledger.recall.words import STOP_WORDS, term_of, words_of
from ledger.wire.time import DAY, MINUTE, Time

_DAYS_BEFORE, _DAYS_AFTER = 3, 7
_BESIDE_A_DATE = 0.6
_LATER_SPEAKER = 0.6
_UTC = Calendar()
_WORD = re.compile(r"(\w+)(?:['’]s)?\b ?")


class Question(NamedTuple):
    """A query, as it is read against an index. That needs no vector, so the model runs meanwhile.

    `speaker`, `date`, `dated` and `named` have a value for each row of the index.

    text: the query, or the focus of a long one.
    topic: the query without speakers' names or "user", which would match on any subject.
    keywords: the topic's scores.
    speaker: 1 for what the first one named said, and less for the others. "I" names the beliefs
        about the user.
    date: 1 within a period that is named, and less in the days around it.
    dated: rows within such a period.
    named: rows that the query points to by speaker or date.
    """

    query: str
    text: str
    topic: str
    keywords: Keywords
    speaker: Floats
    date: Floats
    dated: Mask
    named: Mask


def read(query: str, index: Index, visible: Mask, now: Time, calendar: Calendar = _UTC) -> Question:
    """Some row must be visible."""
    text = text_asked(query)
    words = dict.fromkeys(words_of(text, query=True))
    common = STOP_WORDS - {"user", *map(str.lower, names_in(text))}
    speaker, named, names = np.zeros(len(index)), np.zeros(len(index), np.bool_), set[str]()
    for word in (one for one in words if one not in common):
        codes = [
            code
            for code, name in index.speakers.get(word, {}).items()
            if all(part in words for part in name) or word.capitalize() in text
        ]
        if codes and (theirs := visible & _spoken_by(index, codes)).any():
            mentions = index.postings.of(term_of(word))[0]
            named[mentions] = visible[mentions]
            theirs[mentions] |= visible[mentions] & (index["speaker"][mentions] == NONE)
            speaker[theirs & (speaker == 0)] = _LATER_SPEAKER if names else 1
            names.add(word)
    if cues.is_first_person(words) and not names:
        speaker[visible & (index["about_user"] > 0)] = 1
    topic = query
    names |= words.keys() & {"user"}
    if names and words.keys() - names - STOP_WORDS:
        topic = _WORD.sub(lambda one: "" if "".join(words_of(one[1])) in names else one[0], query)
    keywords, date = Keywords(index, visible, topic), _nearness(text, index, visible, now, calendar)
    return Question(query, text, topic, keywords, speaker, date, date == 1, named | (date > 0))


def text_asked(query: str) -> str:
    """The query, or the focus of a long one."""
    return "\n".join(focus_of(query)) or query


def _spoken_by(index: Index, codes: list[int]) -> Mask:
    rows: Mask = (
        index["speaker"] == codes[0] if len(codes) == 1 else np.isin(index["speaker"], codes)
    )
    return rows


def _nearness(text: str, index: Index, visible: Mask, now: Time, calendar: Calendar) -> Floats:
    """People tell of things afterwards, so it fades more slowly after a date than before."""
    nearness = np.zeros(len(index))
    latest = int(index["day"][visible].max() / 365.25) + 1970
    years = range(max(latest - 3, 1), min(latest + 2, 9999))
    today = (now.micros + calendar.offset_at(now) * MINUTE) // DAY
    for first, last in periods_in(text, years, today):
        early = first - _days(index, calendar, first * DAY)
        late = _days(index, calendar, (last + 1) * DAY - 1) - last
        within = visible & (early <= _DAYS_BEFORE) & (late <= _DAYS_AFTER)
        early, late = early[within], late[within]
        away = np.maximum(early / (_DAYS_BEFORE + 1), late / (_DAYS_AFTER + 1))
        near = np.where(away > 0, _BESIDE_A_DATE * (1 - away), 1)
        nearness[within] = np.maximum(nearness[within], near)
    return nearness


def _days(index: Index, calendar: Calendar, near: int) -> Integers:
    """`Calendar.day` for every row, with the offset that the user's zone has `near` this time."""
    times, has_own = index["time"], index["offset"] != NO_OFFSET
    minutes = np.full(len(index), calendar.offset_at(Time.from_micros(near)), np.int64)
    if calendar.zone is None:
        minutes[has_own] = index["offset"][has_own]
    minutes[~has_own & (times % DAY == 0)] = 0
    days: Integers = (times + minutes * MINUTE) // DAY
    return days
