"""Placing and releasing a legal hold, and what goes with a held record."""

import pytest
from msgspec.structs import replace

from ledger.domain.audit import holds as rules
from ledger.wire.errors import ValidationError
from ledger.wire.holds import NewHold
from tests.domain.history import NOW, Beliefs, History
from tests.domain.test_decision_rules import decided, observed


@pytest.fixture
def past():
    return History(rules.evolve)


def place(past, **selector):
    return past.append(rules.place(NewHold(reference="case 1", **selector), past.mint))


@pytest.mark.parametrize("selector", [{}, {"ids": []}, {"user_id": "ines", "subject": "hive"}])
def test_a_hold_needs_exactly_one_selector(past, selector):
    with pytest.raises(ValidationError, match="exactly one"):
        place(past, **selector)


def test_only_a_hold_on_a_user_is_that_users_record(past):
    assert place(past, user_id="ines").user_id == "ines"
    by_id = place(past, ids=["a", "b", "a"])
    assert (by_id.user_id, by_id.ids) == (None, ("a", "b"))


def test_a_second_release_does_nothing(past):
    released = past.append(*rules.release(place(past, subject="hive")))
    assert (released.released_at, rules.release(released)) == (NOW, [])


def test_a_held_record_keeps_those_without_which_it_is_not_whole():
    outcome, belief = observed(correct=True), Beliefs().believe("Ghent")
    assert rules.held_with(decided(evidence=["a", "b"])) == ("a", "b")
    assert rules.held_with(replace(outcome, matched=True)) == (outcome.decision_id,)
    assert rules.held_with(replace(belief, proposal_id="item")) == ("item",)
    assert rules.held_with(outcome) == rules.held_with(belief) == ()
