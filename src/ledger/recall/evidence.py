"""Candidates from the keyword and vector indexes, and what speaks for each of them."""

from typing import NamedTuple

import numpy as np

from ledger.recall import cues
from ledger.recall.arrays import Floats, Integers, Mask, best
from ledger.recall.copies import earlier_equals
from ledger.recall.focus import is_message
from ledger.recall.index import NONE, Index
from ledger.recall.likeness import Meaning, measure
from ledger.recall.question import Question
from ledger.recall.terms import packed_terms, wording_of
from ledger.recall.threads import against_threads
from ledger.recall.vectors import Nearest
from ledger.recall.words import words_of

_ALL_ROWS_UP_TO = 1000
_LIKENESS_PER_KEYWORDS = 2.5
_SHORT_ANSWER_WORDS = 12


class MatchFeatures(NamedTuple):
    """How well each candidate matches a query.

    For each candidate, in the order of `rows`.

    similarity: its cosine to the query, or NaN without a vector.
    around: the rows of the two turns before it and the two after.
    wordings, vectors: by which copies are known.
    pieced: it has several vectors, and `similarity` is that of the best.
    searched: how many rows the candidates were chosen from.
    """

    rows: Integers
    features: dict[str, Floats]
    similarity: Floats
    around: list[Integers]
    wordings: Integers
    vectors: Floats | None
    pieced: Mask
    searched: int


def gather(
    index: Index, visible: Mask, question: Question, meaning: Meaning | None, breadth: int
) -> MatchFeatures | None:
    """`breadth` is how many candidates each index gives. In a small scope, every row is one."""
    keywords = question.keywords
    same = visible & (index["wording"] == wording_of(packed_terms(words_of(question.query))))
    same &= index["length"] > 0
    seen = np.flatnonzero(visible)
    rows: Integers = seen
    if len(seen) > _ALL_ROWS_UP_TO:
        pointed = question.speaker + question.date + 4 * same
        likely = keywords.scores + pointed * (0.1 + keywords.scores) / 2
        rows = _candidates(index, visible, likely, meaning, breadth)
    if not len(rows):
        return None

    def step(column: str, start: Integers) -> Integers:
        reached = index[column].take(start).astype(np.intp)
        return np.where(visible[reached], reached, NONE)

    before, after = step("before", rows), step("after", rows)
    around = [before, after, step("before", before), step("after", after)]
    # A row without a vector gets what its keywords would lead one to expect.
    likeness = _LIKENESS_PER_KEYWORDS * keywords.scores
    similarity: Floats = np.full(len(rows), np.nan)
    vectors = None
    if meaning is not None:
        similarity, standing, vectors = measure(index, meaning, rows, seen)
        likeness[rows] = np.where(np.isnan(standing), likeness[rows], standing)
    threads = index["thread"][rows]
    unasked = (question.speaker[rows] == 0) & (not cues.asks_of_assistant(question.text))
    off_topic: Floats = np.zeros(len(rows))
    age: Floats = np.zeros(len(rows))
    if is_message(question.query):
        off_topic, age = against_threads(index, seen, keywords, rows)
    features = {
        "keywords": keywords.scores[rows],
        "coverage": keywords.coverage[rows],
        "same_words": 1.0 * same[rows],
        "meaning": likeness[rows],
        "speaker": question.speaker[rows],
        "date": question.date[rows],
        "tells_when": index["tells_time"][rows] * cues.asks_when(question.text),
        "assistant": index["by_assistant"][rows] * unasked,
        "thread_off_topic": off_topic,
        "thread_age": age,
        "dialogue": 1.0 * _in_dialogue(index, rows, before, after),
        "nearby_keywords": keywords.with_context(rows, around),
        "question_meaning": likeness[before] * index["has_question"][before],
        "thread_keywords": _best_of(threads, keywords.scores[rows]),
        "thread_meaning": _best_of(threads, likeness[rows]),
        "turn": np.log1p(index["turn"][rows]),
        "asks": index["ends_in_question"][rows],
        "first_person": index["first_person"][rows],
        "names": np.log1p(index["names"][rows].clip(max=4)),
    }
    wordings, pieced = index["wording"][rows], index["pieced"][rows] > 0
    return MatchFeatures(rows, features, similarity, around, wordings, vectors, pieced, len(seen))


def _in_dialogue(index: Index, rows: Integers, before: Integers, after: Integers) -> Mask:
    """Turns that lean on those around them. In chat with an assistant, only short answers do."""
    by_user, by_assistant = index["by_user"][rows] > 0, index["by_assistant"][rows] > 0
    answers = (index["ends_in_question"][before] > 0) & (index["by_assistant"][before] > 0)
    answers &= index["length"][rows] <= _SHORT_ANSWER_WORDS
    leaning: Mask = ((before != NONE) | (after != NONE)) & ~by_assistant & (~by_user | answers)
    return leaning


def _candidates(
    index: Index, visible: Mask, likely: Floats, meaning: Meaning | None, breadth: int
) -> Integers:
    """If copies take many of the places, the others get a second round."""
    searches = [] if meaning is None else meaning.source.searches(meaning.vectors, visible)
    chosen = _likeliest(visible, likely, searches, breadth)
    wordings = index["wording"][chosen]
    if 4 * np.count_nonzero(earlier_equals(wordings)) > len(wordings):
        newest = np.flatnonzero(visible & ~np.isin(index["wording"], wordings))[::-1]
        others = np.zeros_like(visible)
        others[newest[earlier_equals(index["wording"][newest]) == 0]] = True
        chosen |= _likeliest(others, likely, searches, breadth)
    rows = np.flatnonzero(chosen)
    chosen[index["before"][rows]] = chosen[index["after"][rows]] = True
    return np.flatnonzero(chosen & visible)


def _likeliest(among: Mask, likely: Floats, searches: list[Nearest], breadth: int) -> Mask:
    matching = np.flatnonzero(among & (likely > 0))
    found = np.zeros_like(among)
    # Of equals, the newest are taken.
    found[matching[best(likely[matching] + matching * 1e-12, breadth)]] = True
    for nearest in searches:
        found[nearest(among, breadth)] = True
    return found


def _best_of(groups: Integers, values: Floats) -> Floats:
    highest = np.zeros(groups.max() + 1)
    np.maximum.at(highest, groups, values)
    return highest[groups]
