"""Recording a decision, and which outcome counts."""

import pytest

from ledger.domain.core.events import Actor, Entry
from ledger.domain.core.scope import NOBODY, WHOLE_TENANT, Owner, Scope
from ledger.domain.decisions import decisions as rules
from ledger.domain.decisions.decision_events import evolve_decision, evolve_outcome
from ledger.wire.decisions import NewDecision, NewOutcome
from ledger.wire.errors import ConflictError, ValidationError
from tests.domain.history import INES, NOW

HEAD = 7


def new_decision(**fields):
    return NewDecision(**{"id": "d", "question": "q", "choice": "yes", "confidence": 0.9} | fields)


def new_outcome(**fields):
    return NewOutcome(id="o", decision_id="d", **fields)


def decided(**fields):
    event = rules.record_decision(new_decision(**fields), INES, NOW, HEAD, None)
    return evolve_decision(None, Entry(8, 8, NOW, event))


def observed(owner=NOBODY, writer=None, user_bound=False, **fields):
    event = rules.record_outcome(new_outcome(**fields), owner, NOW, user_bound=user_bound)
    event.actor = Actor(user_id=writer)
    return evolve_outcome(None, Entry(9, 9, NOW, event))


def resolved(decision, outcome):
    _matched, resolution = rules.match(outcome, decision, None)
    return evolve_decision(decision, Entry(11, 8, NOW, resolution))


def test_a_decision_saw_the_head_unless_it_says_otherwise_and_never_more():
    inferred, given = decided(), decided(seen_position=3)
    assert (inferred.seen_position, inferred.seen_position_inferred) == (HEAD, True)
    assert (given.seen_position, given.seen_position_inferred) == (3, False)
    with pytest.raises(ValidationError, match="seen_position"):
        decided(seen_position=HEAD + 1)


@pytest.mark.parametrize(
    ("choice", "answer", "correct"),
    [
        ("yes", {"correct": False}, False),
        ("yes", {"actual": "yes"}, True),
        ("yes", {"actual": "no"}, False),
        (None, {"actual": None}, True),
        ({"a": 1, "b": [2]}, {"actual": {"b": [2.0], "a": 1}}, True),
        (1, {"actual": True}, False),
    ],
)
def test_an_outcome_says_or_shows_whether_the_choice_was_right(choice, answer, correct):
    assert resolved(decided(choice=choice), observed(**answer)).verdict.correct is correct


@pytest.mark.parametrize("answer", [{}, {"correct": True, "actual": "yes"}])
def test_an_outcome_needs_exactly_one_answer(answer):
    with pytest.raises(ValidationError, match="exactly one"):
        rules.require_one_answer(new_outcome(**answer))


@pytest.mark.parametrize(
    "fields",
    [
        {"writer": "odo", "correct": True},
        {"owner": Owner("odo"), "correct": True},
        {"actual": "Yes"},
    ],
    ids=["unseen by its writer", "of another user", "a near miss"],
)
def test_an_outcome_that_does_not_fit_stays_unmatched(fields):
    assert rules.match(observed(**fields), decided(), None) == []


def test_a_users_own_outcome_counts_only_for_them_and_never_overrides_the_backends():
    own = observed(writer="ines", user_bound=True, correct=True)
    decision = resolved(decided(), own)
    assert rules.verdict_of(decision, in_user_scope=True).correct
    assert rules.verdict_of(decision, in_user_scope=False) is None
    decision = resolved(resolved(decision, observed(correct=False)), own)
    assert not rules.verdict_of(decision, in_user_scope=True).correct


def test_a_known_id_may_come_again_only_with_the_same_fields_and_in_scope():
    known = decided(policy="p")
    rules.require_repeat(new_decision(), known, WHOLE_TENANT)
    with pytest.raises(ConflictError, match="policy"):
        rules.require_repeat(new_decision(policy="q"), known, WHOLE_TENANT)
    with pytest.raises(ConflictError, match="another record"):
        rules.require_repeat(new_decision(), known, Scope("odo"))
