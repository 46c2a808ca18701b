"""What a model proposes, and the checks of each proposal against the user's own words.

A reply is data. Nothing in it names an owner, an id, a source or a pin: those come from the turn
that holds the quote.
"""

import json
import re
from collections.abc import Sequence
from functools import cache

from msgspec import Struct

from ledger.domain.core.inputs import Limits, check, from_values
from ledger.domain.core.likeness import as_text
from ledger.domain.core.scope import USER_PREFIX
from ledger.domain.intake import quotes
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


class Screened(Struct, frozen=True):
    """A proposal with its subject spelt out, less what may not be stored.

    turns: the one that holds its quote or, for want of one, all that it may tell of.
    reason: the first check that it failed.
    """

    proposal: Proposal
    turns: Sequence[Memory]
    reason: IntakeReason | None = None
    detail: str | None = None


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
        turn = (saying or self._new)[-1]
        if proposal.subject.lower() == "user":
            proposal.subject = self._speaker(turn)
        if self._is_secret(proposal):
            return Screened(self._without_secret(proposal, turn), [turn], "secret")
        if not saying:
            told_of = self._holding(proposal.quote, self._shown) or self._shown
            return Screened(proposal, [*(one for one in told_of if one != turn), turn], "no_quote")
        return Screened(proposal, [turn], self._fault(proposal, saying))

    def _fault(self, proposal: Proposal, saying: Sequence[Memory]) -> IntakeReason | None:
        turn, subject = saying[-1], proposal.subject
        if subject.lower().startswith(USER_PREFIX) and subject != self._speaker(turn):
            return "other_user"
        if proposal.act != "end" and not self._is_supported(proposal, turn):
            return "unsupported"
        if turn.id in self._of_anyone or len({one.user_id for one in saying}) > 1:
            return "speaker"
        return None

    def _is_supported(self, proposal: Proposal, turn: Memory) -> bool:
        """By the turn too, since a quote may be cut from a longer word: "5" from "25"."""
        texts = (quotes.Words(proposal.quote), self._words_of(turn.content))
        return proposal.value is None or all(one.support(proposal.value) for one in texts)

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
    if isinstance(date := fields.get("valid_from"), str):
        fields["valid_from"] = _whole_time(date)
    proposal = from_values(Proposal, fields)
    check(proposal, limits)
    if proposal.act == "end" and proposal.value is None:
        proposal.value = proposal.replaces
    return proposal


def _whole_time(text: str) -> str:
    """A year or a month means its first day, and a time without an offset is in UTC."""
    if re.fullmatch(r"\d{4}(-\d\d)?", text):
        return f"{text}-01-01"[:10]
    return f"{text}Z" if re.fullmatch(r"[\d-]{10}[T ][\d:.]+", text) else text
