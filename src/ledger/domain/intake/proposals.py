"""What a model proposes, and the checks of each proposal against the user's own words.

A reply is data. Nothing in it names an owner, an id, a source or a pin: those come from the turn
that holds the quote.
"""

import json
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

from msgspec import Struct
from msgspec.structs import replace

from ledger.domain.core.inputs import Limits, check, from_values
from ledger.domain.core.likeness import as_text
from ledger.domain.core.scope import USER_PREFIX
from ledger.domain.intake import quotes, sentences, stance, support
from ledger.domain.intake.inflections import is_english
from ledger.wire.beliefs import Confidence
from ledger.wire.common import Json, Name
from ledger.wire.errors import ValidationError
from ledger.wire.intake import Act, IntakeReason
from ledger.wire.memories import Memory
from ledger.wire.secret_patterns import MARK
from ledger.wire.secrets import names_a_secret, spans
from ledger.wire.time import Time

UNKNOWN = "unknown"
"""The predicate of an item whose own cannot be stored."""

_LEAST_SECRET = 4


class SourceTurn(Struct, frozen=True):
    """A turn that a proposal may quote.

    `named`: its speaker is a name. `own_user`: its message had a `user_id` of its own.
    """

    memory: Memory
    named: bool = False
    own_user: bool = False


class Proposal(Struct, kw_only=True):
    act: Act
    subject: Name
    predicate: Name
    value: Json = None
    replaces: Json = None
    quote: str = ""
    confidence: Confidence | None = None
    valid_from: Time | None = None
    valid_to: Time | None = None


class Screened(Struct, frozen=True):
    """A proposal with its subject spelt out, less what may not be stored.

    turns: the one that holds its quote, after the question that it draws on, if any. For want of
        a quote, all that it may tell of.
    reason: the first check that it failed.
    borrowed: the words of its value that nobody said. The value that it replaces must have them.
    stated_in: for a `forget`, the user's turns in this run that have the value.
    """

    proposal: Proposal
    turns: Sequence[Memory]
    reason: IntakeReason | None = None
    detail: str | None = None
    borrowed: Sequence[str] = ()
    stated_in: Sequence[Memory] = ()


class TurnChecks:
    """The checks that need only the turns. `shown` has all that the model saw, `new` among them."""

    def __init__(
        self, new: Sequence[SourceTurn], shown: Sequence[SourceTurn], limits: Limits
    ) -> None:
        self._limits = limits
        self._new = [turn.memory for turn in new]
        self._shown = [turn.memory for turn in shown]
        self._folded = {one.id: quotes.folded(one.content) for one in self._shown}
        self._words_of = cache(quotes.Words)
        self._before = {
            turn.id: before
            for before, turn in pairwise(self._shown)
            if before.role == "assistant" and before.user_id in (None, turn.user_id)
        }
        self._secrets = {
            memory.content[start:end]
            for memory in self._shown
            for start, end in spans(memory.content)
        }
        unowned = [turn for turn in shown if turn.memory.role == "user" and not turn.own_user]
        names = {turn.memory.speaker for turn in unowned if turn.named}
        self._of_anyone = {turn.memory.id for turn in unowned} if len(names) > 1 else set()

    def __call__(self, given: Json) -> Screened:
        try:
            proposal = _read(given, self._limits)
        except ValidationError as error:
            # Its message could quote the value, which no check has seen.
            detail = f"its {error.field.partition('.')[0]} cannot be read" if error.field else None
            blank = Proposal(act="add", subject=self._speaker(self._new[-1]), predicate=UNKNOWN)
            secret = self._holds_secret(json.dumps(given, ensure_ascii=False))
            return Screened(blank, self._new[-1:], "secret" if secret else "invalid", detail)
        saying = self._holding(proposal.quote, self._new)
        saying = [one for one in saying if self._speaker(one) == proposal.subject] or saying
        readings = [self._reading(proposal, turn) for turn in saying]
        if readings:
            least = min(map(_weakness, readings))
            readings = [reading for reading in readings if _weakness(reading) == least]
        turn = readings[-1].turns[-1] if readings else self._new[-1]
        if proposal.subject.lower() == "user":
            proposal.subject = self._speaker(turn)
        if self._is_secret(proposal):
            return Screened(self._without_secret(proposal, turn), [turn], "secret")
        if not saying:
            told_of = self._holding(proposal.quote, self._shown) or self._shown
            return Screened(proposal, [*(one for one in told_of if one != turn), turn], "no_quote")
        return self._with_its_speaker_checked(readings)

    def _with_its_speaker_checked(self, readings: Sequence[Screened]) -> Screened:
        reading = readings[-1]
        turn, subject = reading.turns[-1], reading.proposal.subject
        if subject.lower().startswith(USER_PREFIX) and subject != self._speaker(turn):
            return Screened(reading.proposal, [turn], "other_user")
        users = {other.turns[-1].user_id for other in readings}
        if reading.reason is None and (turn.id in self._of_anyone or len(users) > 1):
            return replace(reading, reason="speaker")
        return reading

    def _reading(self, proposal: Proposal, turn: Memory) -> Screened:
        """How the proposal fares if its quote is taken from this turn."""
        places = list(sentences.around(proposal.quote, turn.content))
        reading = Screened(proposal, [turn])
        if proposal.act == "forget":
            reading = replace(reading, stated_in=self._stating(proposal.value, turn))
        elif proposal.act != "end" and proposal.value is not None:
            reading = self._support(proposal, turn, places[0].text if places else proposal.quote)
        dates = filter(None, (proposal.valid_from, proposal.valid_to))
        is_for_later = any(date > turn.occurred_at for date in dates)
        doubts = [
            stance.doubt_in(
                place, proposal.act, proposal.predicate, proposal.value, is_for_later=is_for_later
            )
            for place in places
        ]
        if reading.reason is None and doubts and all(doubts):
            return replace(reading, reason="not_stated", detail=doubts[0])
        return reading

    def _support(self, proposal: Proposal, turn: Memory, sentence: str) -> Screened:
        """By the turn too, since a quote may be cut from a longer word: "5" from "25"."""
        value = stance.without_its_negation(proposal.value, sentence)
        terms, english = support.terms_to_support(value), is_english(turn.content)
        lacking = [
            term
            for words in (quotes.Words(proposal.quote), self._words_of(turn.content))
            for term in support.lacking(terms, words, english=english)
        ]
        turns = [turn]
        if lacking and (before := self._before.get(turn.id)):
            question = sentences.question_in(before.content)
            rest = support.lacking(lacking, quotes.Words(question), english=is_english(question))
            adds_a_word = not set(lacking).issuperset(terms)
            is_negative = stance.is_negative(as_text(proposal.value))
            answers = adds_a_word and stance.refuses(sentence) == is_negative
            if rest != lacking and (
                answers or stance.confirms(sentence, question, proposal.predicate, proposal.value)
            ):
                lacking, turns = rest, [before, turn]
        if not terms or (lacking and proposal.act == "add"):
            return Screened(proposal, [turn], "unsupported")
        return Screened(proposal, turns, borrowed=lacking)

    def _stating(self, value: Json, request: Memory) -> list[Memory]:
        return [
            turn
            for turn in self._new[: self._new.index(request) + 1]
            if turn.user_id == request.user_id and self._words_of(turn.content).support(value)
        ]

    def _holding(self, quote: str, turns: Sequence[Memory]) -> list[Memory]:
        return [one for one in turns if quotes.is_in(quote, self._folded[one.id])]

    def _is_secret(self, proposal: Proposal) -> bool:
        values = [as_text(one) for one in (proposal.value, proposal.replaces) if one is not None]
        said = (*values, proposal.subject, proposal.predicate)
        return (
            names_a_secret(proposal.predicate)
            or any(MARK in text for text in said)
            or not self._secrets.isdisjoint(values)
            or any(map(self._holds_secret, (*said, proposal.quote)))
        )

    def _holds_secret(self, text: str) -> bool:
        long = (secret for secret in self._secrets if len(secret) >= _LEAST_SECRET)
        return any(secret in text for secret in long) or bool(spans(text))

    def _without_secret(self, proposal: Proposal, turn: Memory) -> Proposal:
        predicate, value = proposal.predicate, as_text(proposal.value)
        is_safe = value not in predicate and not self._holds_secret(predicate)
        return Proposal(
            act=proposal.act,
            subject=self._speaker(turn),
            predicate=predicate if is_safe else UNKNOWN,
            confidence=proposal.confidence,
        )

    @staticmethod
    def _speaker(turn: Memory) -> str:
        return f"{USER_PREFIX}{turn.user_id}"


def _weakness(reading: Screened) -> tuple[bool, int, bool]:
    """Of the turns that have a quote, it is taken from the one that bears the proposal out."""
    return reading.reason == "unsupported", len(reading.borrowed), reading.reason is not None


def _read(given: Json, limits: Limits) -> Proposal:
    """Structured output gives null for what is left out, and small models an empty string."""
    if not isinstance(given, dict):
        raise ValidationError("is not an object")
    fields = {
        name: value.strip() if isinstance(value, str) else value
        for name, value in given.items()
        if name in Proposal.__struct_fields__
    }
    fields = {name: value for name, value in fields.items() if value not in (None, "")}
    proposal = from_values(Proposal, fields)
    check(proposal, limits)
    if proposal.act in ("end", "forget") and proposal.value is None:
        proposal.value = proposal.replaces
    return proposal
