"""The part of a long text that bears on a query."""

import math
from array import array
from collections import Counter
from collections.abc import Collection

from ledger.recall.pieces import sentences_of
from ledger.recall.terms import further_terms, packed_terms, sought_by
from ledger.recall.words import words_of

_GAP = "…"
_LONGEST_SENTENCE = 250


def excerpt(text: str, query: str, most_characters: int, alike: Collection[str] = ()) -> str:
    """The sentence that meets the query best, and what fits around it. "…" marks each cut.

    alike: sentences that are close to the query in meaning. They count as a rare word does.
    """
    if len(text) <= most_characters:
        return text
    room = most_characters - 2 * len(_GAP)
    if room < 1:
        return _GAP[:most_characters]
    sentences = sentences_of(text, min(room, _LONGEST_SENTENCE))
    scores = _scores(sentences, query, alike)
    first = last = scores.index(max(scores))
    room -= len(sentences[first])
    while fitting := [
        one
        for one in (last + 1, first - 1)
        if 0 <= one < len(sentences) and len(sentences[one]) <= room
    ]:
        taken = max(fitting, key=scores.__getitem__)
        first, last, room = min(first, taken), max(last, taken), room - len(sentences[taken])
    part, goes_on = "".join(sentences[first : last + 1]), last + 1 < len(sentences)
    if room > len(part) // 2:  # A short sentence says little without the words beside it.
        if goes_on:
            part += sentences[last + 1][:room].rpartition(" ")[0]
        elif first:
            part = sentences[first - 1][-room:].partition(" ")[2] + part
    return (_GAP if first else "") + part.strip() + (_GAP if goes_on else "")


def _scores(sentences: list[str], query: str, alike: Collection[str]) -> list[float]:
    """A word counts for more, the fewer sentences have it."""
    terms = []
    for sentence in sentences:
        words = words_of(sentence)
        terms.append({*array("q", packed_terms(words)), *further_terms(sentence)})
    having = Counter(term for own in terms for term in own)
    weights = {
        one.term: one.share * math.log(1 + len(sentences) / having[one.term])
        for one in sought_by(query, having.__contains__)
        if one.term in having
    }
    rare = math.log(1 + len(sentences))
    return [
        sum(weights.get(term, 0) for term in own) + rare * any(sentence in one for one in alike)
        for sentence, own in zip(sentences, terms, strict=True)
    ]
