"""A query, read against the rows that its caller sees: who, when and what it asks about."""

import re
from typing import NamedTuple

import numpy as np

from ledger.recall import cues
from ledger.recall.arrays import Floats, Mask
from ledger.recall.dates import periods_in
from ledger.recall.focus import focus_of
from ledger.recall.index import NONE, Index
from ledger.recall.terms import names_in
from ledger.recall.words import STOP_WORDS, term_of, words_of
from ledger.wire.time import DAY, Time

_DAYS_BEFORE, _DAYS_AFTER = 3, 7
_BESIDE_A_DATE = 0.6
_LATER_SPEAKER = 0.6
_WORD = re.compile(r"(\w+)(?:['’]s)?\b ?")


class Question(NamedTuple):
    """A query, as it is read against an index.

    `speaker`, `date`, `dated` and `named` have a value for each row of the index.

    text: the query, or the focus of a long one.
    topic: the query without speakers' names or "user", which would match on any subject.
    speaker: 1 for what the first one named said, and less for the others. "I" names the beliefs
        about the user.
    date: 1 within a period that is named, and less in the days around it.
    dated: rows within such a period.
    named: rows that the query points to by speaker or date.
    """

    query: str
    text: str
    topic: str
    speaker: Floats
    date: Floats
    dated: Mask
    named: Mask


def read(query: str, index: Index, visible: Mask, now: Time) -> Question:
    """Some row must be visible."""
    text = "\n".join(focus_of(query)) or query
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
    date = _nearness(text, index, visible, now)
    return Question(query, text, topic, speaker, date, date == 1, named | (date > 0))


def _spoken_by(index: Index, codes: list[int]) -> Mask:
    rows: Mask = (
        index["speaker"] == codes[0] if len(codes) == 1 else np.isin(index["speaker"], codes)
    )
    return rows


def _nearness(text: str, index: Index, visible: Mask, now: Time) -> Floats:
    """People tell of things afterwards, so it fades more slowly after a date than before."""
    nearness, days = np.zeros(len(index)), index["day"]
    latest = int(days[visible].max() / 365.25) + 1970
    years = range(max(latest - 3, 1), min(latest + 2, 9999))
    for first, last in periods_in(text, years, now.micros // DAY):
        within = visible & (days >= first - _DAYS_BEFORE) & (days <= last + _DAYS_AFTER)
        early, late = first - days[within], days[within] - last
        away = np.maximum(early / (_DAYS_BEFORE + 1), late / (_DAYS_AFTER + 1))
        near = np.where(away > 0, _BESIDE_A_DATE * (1 - away), 1)
        nearness[within] = np.maximum(nearness[within], near)
    return nearness
