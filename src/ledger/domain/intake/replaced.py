"""Find the belief that a proposal means, when it does not name one exactly."""

import re
from collections.abc import Sequence

from msgspec import Struct

from ledger.domain.core.likeness import as_text, folded_text, likeness
from ledger.domain.intake import stance
from ledger.domain.intake.proposals import Proposal
from ledger.domain.intake.quotes import Words
from ledger.domain.intake.stance_words import PAST_NAME
from ledger.domain.intake.support import terms_to_support
from ledger.wire.beliefs import Belief
from ledger.wire.common import Json

_SHORTEST_START = 5


class Meant(Struct, frozen=True):
    """The belief that a proposal means or, unless it `is_sure`, most likely means."""

    belief: Belief | None
    is_sure: bool


def old_value(proposal: Proposal) -> Json:
    return proposal.value if proposal.act in ("end", "forget") else proposal.replaces


def meant_by(
    proposal: Proposal, standing: Sequence[Belief], said: str, *, is_fixed_name: bool
) -> Meant | None:
    """None if it means no belief on record. `standing` are its subject's, newest first.

    said: the turn. is_fixed_name: the predicate is built in or declared, so it has not drifted.
    """
    old, name = old_value(proposal), folded_text(proposal.predicate)
    in_slot = [belief for belief in standing if folded_text(belief.predicate) == name]
    elsewhere = [belief for belief in standing if folded_text(belief.predicate) != name]
    is_repeat = False
    if proposal.act in ("change", "correct"):
        others = [
            belief for belief in in_slot if likeness(belief.value) != likeness(proposal.value)
        ]
        in_slot, is_repeat = others, len(others) < len(in_slot)
    if old is not None:
        if alike := [belief for belief in in_slot if _is_like(old, belief.value)]:
            return Meant(alike[0], is_sure=len(alike) == 1)
        if alike := [belief for belief in elsewhere if _is_like(old, belief.value)]:
            exact = [belief for belief in alike if likeness(belief.value) == likeness(old)]
            is_new_name = not (in_slot or is_repeat or is_fixed_name)
            is_sure = len(exact) == 1 and _is_same_matter(proposal, exact[0], is_new_name)
            return Meant((exact or alike)[0], is_sure)
        # The user may leave something behind that was never on record.
        if proposal.act in ("end", "forget") or Words(said).support(old):
            return None
    if is_repeat or not in_slot:
        return None
    return Meant(in_slot[0] if len(in_slot) == 1 else None, is_sure=False)


def keeps_its_predicate(proposal: Proposal, belief: Belief) -> bool:
    """`dislikes` jazz takes the place of `likes` jazz, and must not be written under that name."""
    return proposal.act in ("change", "correct") and (
        likeness(proposal.value) == likeness(belief.value)
    )


def _is_same_matter(proposal: Proposal, belief: Belief, is_new_name: bool) -> bool:
    """Moving from Boston changes a `home_city`, and not where someone was born."""
    if proposal.act == "forget":
        return True
    is_opposite = stance.is_negative(proposal.predicate) != stance.is_negative(belief.predicate)
    names = [_words_of(name) for name in (proposal.predicate, belief.predicate)]
    is_past = [any(map(PAST_NAME.match, words)) for words in names]
    if keeps_its_predicate(proposal, belief):
        return is_opposite or is_past == [True, False]
    if is_opposite or any(is_past):
        return False
    return is_new_name or names[0] <= names[1] or names[1] <= names[0]


def _words_of(predicate: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"[^\W_]+", folded_text(predicate))}


def _is_like(named: Json, value: Json) -> bool:
    """One has all the words of the other: "Pro plan" and "Pro", or "Postgres" and "PostgreSQL"."""
    return _is_within(named, value) or _is_within(value, named)


def _is_within(part: Json, whole: Json) -> bool:
    terms, words, others = terms_to_support(part), Words(as_text(whole)), terms_to_support(whole)
    return bool(terms) and all(
        words.have(term, english=True)
        or (len(term) >= _SHORTEST_START and term.isalpha() and _starts_any(term, others))
        for term in terms
    )


def _starts_any(term: str, others: Sequence[str]) -> bool:
    return any(other.startswith(term) and len(other) - len(term) <= 2 for other in others)
