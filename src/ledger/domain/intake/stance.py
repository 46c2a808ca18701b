"""Whether a sentence states a value, or only negates, asks or supposes it.

The rules are narrow, because holding a right fact leaves an old one standing. They look only at the
clause that has the value, and let a proposal pass that itself says "not" or "maybe".
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from ledger.domain.core.likeness import as_text
from ledger.domain.intake import quotes, sentences
from ledger.domain.intake import stance_words as words
from ledger.domain.intake.inflections import is_english
from ledger.domain.intake.sentences import Quoted
from ledger.wire.common import Json
from ledger.wire.intake import Act

Doubt = Literal[
    "the sentence negates it",
    "the sentence asks it",
    "the sentence only supposes it",
    "the sentence says that it goes on",
]

_MOST_WORDS_BETWEEN = 3
_MOST_TERMS = 20
_SHORTEST_TELLING_WORD = 3


class _Mention(NamedTuple):
    """A sentence in lower case, cut where it names a value.

    `earlier` and `later` are its other clauses. The value's own has `before` and `after` it.
    """

    earlier: Sequence[str]
    before: str
    value: str
    after: str
    later: Sequence[str]
    is_name: bool

    @property
    def clause(self) -> str:
        return self.before + self.value + self.after

    @property
    def sentence(self) -> str:
        return " ".join([*self.earlier, self.clause, *self.later])

    @property
    def phrase(self) -> str:
        """What comes before the value, from the last word that starts a new thought."""
        before = words.DOUBTING.sub("", self.before)
        starts = [start.start() for start in words.PHRASE_START.finditer(before)]
        if not words.ANY_MORE.search(self.clause):  # "I can't find my Tesla" still means one.
            starts += [start.start() for start in words.OWNING.finditer(before)]
        return before[max(starts, default=0) :]


def doubt_in(
    quoted: Quoted, act: Act, predicate: str, value: Json, *, is_for_later: bool = False
) -> Doubt | None:
    """None if some place that names the value states it. `is_for_later`: it has a future date."""
    name = _plain(re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", predicate))
    text = _plain(as_text(value))
    doubts = [
        _doubt(mention, act, name, text, is_for_later) for mention in _mentions(quoted, value)
    ]
    return doubts[0] if doubts and all(doubts) else None


def confirms(answer: str, question: str, predicate: str, value: Json) -> bool:
    """Whether the answer agrees to a question that has the value, and does not negate it."""
    plain = _plain(answer)
    agrees = any(map(words.ASSENT.match, words.CLAUSE_END.split(plain)))
    if not agrees or words.REFUSAL.search(plain):
        return False
    name, text = _plain(predicate.replace("_", " ")), _plain(as_text(value))
    mentions = _mentions(Quoted(question, 0, len(question)), value)
    return not all(_is_negated(mention, name, text) for mention in mentions)


def without_its_negation(value: Json, quote: str) -> Json:
    """Any negation stands for another, so "no meat" needs only "meat" of "I don't eat meat"."""
    if not isinstance(value, str) or not (negation := words.LEADING_NEGATION.match(_plain(value))):
        return value
    rest = value[negation.end() :]
    mentions = _mentions(Quoted(quote, 0, len(quote)), rest)
    return rest if any(map(_follows_a_negation, mentions)) else value


def refuses(answer: str) -> bool:
    return bool(words.REFUSAL.match(_plain(answer)))


def is_negative(text: str) -> bool:
    """Whether a predicate or a value itself says "not", as `dislikes` and "no pork" do."""
    plain = _plain(text.replace("_", " "))
    return bool(words.NEGATIVE_NAME.search(plain) or words.NEGATION.search(plain))


def _doubt(mention: _Mention, act: Act, name: str, value: str, is_for_later: bool) -> Doubt | None:
    if act == "forget" and words.KEEPING.search(mention.clause):
        return "the sentence negates it"
    if act == "end" and not is_for_later and _goes_on(mention):
        return "the sentence says that it goes on"
    if act not in ("end", "forget"):
        if _is_negated(mention, name, value):
            return "the sentence negates it"
        if mention.is_name and words.OWNED_NAME.search(mention.before):
            return None
        if words.TAKEN_AS_TRUE.search(mention.before) and not _is_imagined(mention):
            return None
    if _is_supposed(mention, name, value):
        return "the sentence only supposes it"
    return "the sentence asks it" if _is_asked(mention) else None


def _is_negated(mention: _Mention, name: str, value: str) -> bool:
    if words.NEGATION.search(value) or words.PAST_NAME.search(name):
        return False
    if not (_follows_a_negation(mention) or words.NEGATION_AFTER.match(mention.after)):
        return False
    rest = " ".join([mention.after, *mention.later])
    if words.PAST_NEGATION.search(mention.before) and words.TURNING.search(rest):
        return False
    if words.TASK_NAME.search(name) and words.NOT_YET.search(mention.clause):
        return False
    if words.NEGATIVE_NAME.search(name):
        # "I can't eat nuts" tells of an allergy, and "I'm not allergic to nuts" denies one.
        return bool(words.AVERSE.search(mention.clause) or words.BEING.search(mention.before))
    return True


def _follows_a_negation(mention: _Mention) -> bool:
    phrase = mention.phrase
    negations = list(words.NEGATION.finditer(phrase))
    if not negations:
        return False
    between = phrase[negations[-1].end() :]
    if words.NO_DENIAL.match(between):
        return False
    count = sum(not words.FILLER.fullmatch(word) for word in re.findall(r"[\w'-]+", between))
    # "I don't know anyone in Denver" denies nothing of Denver.
    return count <= (1 if words.PLACING.search(between) else _MOST_WORDS_BETWEEN)


def _goes_on(mention: _Mention) -> bool:
    said = mention.phrase + mention.value + mention.after
    if words.LEAVING.search(said):
        return True
    return bool(words.STILL.search(said)) and not words.NEGATION.search(said)


def _is_imagined(mention: _Mention) -> bool:
    return bool(words.IMAGINING.search(": ".join([*mention.earlier, mention.before])))


def _is_supposed(mention: _Mention, name: str, value: str) -> bool:
    if words.IF.search(value) or words.MAYBE.search(value):
        return False
    if _is_imagined(mention):
        return True
    if words.IF.search(words.POLITE_IF.sub("", mention.before)):
        return True
    if words.TENTATIVE_NAME.search(name):
        return False
    is_conditional = words.IF.search(words.POLITE_IF.sub("", mention.sentence))
    if is_conditional and words.WOULD.search(mention.before):
        return True
    lead = mention.before.rpartition(" and ")[2]
    return bool(words.MAYBE.search(lead) or words.SOME_DAY.search(mention.clause))


def _is_asked(mention: _Mention) -> bool:
    """In "I live in Denver, so what should I wear?", the question starts after the value."""
    so_far = [*mention.earlier, mention.clause]
    if any(map(words.REQUEST.search, so_far)):
        return False
    if not sentences.is_question(mention.sentence):
        return bool(words.INVERTED.match(mention.clause)) and not mention.sentence.endswith("!")
    if mention.later and words.QUESTION_TAG.match(mention.later[0]):
        return True
    if words.STATEMENT.match(mention.clause):
        return not (mention.earlier or mention.later or " and " in mention.after)
    if words.AS_ONE.search(mention.before):
        return False
    return not mention.later or any(map(words.QUESTION_START.match, so_far))


def _mentions(quoted: Quoted, value: Json) -> Iterator[_Mention]:
    """The clauses with most of the value's words, within the quote if it has any.

    Where the sentence has none of them, as in "Yes please", the quote's end stands for the value.
    """
    text = quoted.text
    terms = list(dict.fromkeys(quotes.terms_of(value)))[:_MOST_TERMS]
    telling = [t for t in terms if len(t.encode()) >= _SHORTEST_TELLING_WORD and t != "the"]
    places = quotes.places_of(telling or terms, text, english=is_english(text))
    places = [place for place in places if quoted.start <= place[0] < quoted.end] or places
    if not places:
        end = len(text[: quoted.end].rstrip(".,;!?。！？ "))
        places = [(max(end - 1, 0), end, "")]
    found: list[tuple[int, _Mention]] = []
    for first, last in sentences.spans_of(text):
        clauses = _clauses(text, first, last)
        plain = [_plain(text[start:end]) for start, end in clauses]
        within = defaultdict(list)
        for place in places:
            for number, (start, end) in enumerate(clauses):
                if start <= place[0] < end:
                    within[number].append(place)
        for number, own in within.items():
            (start, end), (at, until, _term) = clauses[number], own[0]
            mention = _Mention(
                earlier=plain[:number],
                before=_plain(text[start:at]).lstrip(),
                value=_plain(text[at:until]),
                after=_plain(text[until:end]),
                later=plain[number + 1 :],
                is_name=text[at].isupper(),
            )
            found.append((len({term for _, _, term in own}), mention))
    most = max((count for count, _ in found), default=0)
    return (mention for count, mention in found if count == most)


def _clauses(text: str, first: int, last: int) -> list[tuple[int, int]]:
    """Those of the sentence from `first` to `last`."""
    spans, start = [], first
    for cut in words.CLAUSE_END.finditer(_plain(text[first:last])):
        spans.append((start, first + cut.start()))
        start = first + cut.end()
    return [span for span in (*spans, (start, last)) if text[slice(*span)].strip()]


def _plain(text: str) -> str:
    """In lower case and with plain apostrophes. Each character keeps its place."""
    return text.replace("İ", "i").lower().replace("’", "'")
