"""What becomes of a candidate, and how a conflict is resolved."""

import pytest

from ledger.domain.beliefs import beliefs
from ledger.domain.core.scope import Owner
from ledger.domain.intake import intake as rules
from ledger.domain.intake import intake_events
from ledger.wire.agents import MemoryPolicy
from ledger.wire.beliefs import Retraction
from ledger.wire.errors import ConflictError
from ledger.wire.intake import IntakeResolution, Submission
from tests.domain.history import Beliefs, History, claim

SCOUT = Owner("ines", "scout")
KEEP = IntakeResolution(action="keep")


@pytest.fixture
def past():
    return Beliefs()


def candidate(value):
    return claim(value, "2024-01-01", owner=SCOUT)


def submit(past, value, confidence=0.85, **policy):
    neighbours = list(past.records.values())
    verdict = rules.judge(candidate(value), confidence, neighbours, MemoryPolicy(**policy))
    for accepted in verdict.claims:
        past.accept(accepted)
    return verdict


def item_of(items, past, value):
    submission = Submission(correlation_id="turn", candidates=[])
    verdict = submit(past, value)
    event = rules.decided(submission, candidate(value), 0.85, verdict, None, SCOUT, items.mint())
    return items.append(event)


@pytest.mark.parametrize(
    ("first", "second", "status"),
    [
        ("New York", " new\u00a0 YORK\n", "reinforced"),
        ("Žofie", "z\u030cofie", "reinforced"),
        ({"city": "Ghent", "floor": 1}, {"floor": 1.0, "city": "GHENT"}, "reinforced"),
        ("Room 101", "Room 102", "conflict"),
        ("Room 1 2", "Room 12", "conflict"),
        ("10²", "102", "conflict"),
        (1, True, "conflict"),
        (7, "7", "conflict"),
    ],
)
def test_only_case_and_spacing_make_a_duplicate(past, first, second, status):
    assert submit(past, first).status == "accepted"
    assert submit(past, second).status == status
    assert past.values_at("2025-01-01") == [first]


@pytest.mark.parametrize(
    ("on_conflict", "confidence", "status", "held"),
    [
        ("ask", 0.99, "conflict", "Ghent"),
        ("newest_wins", 0.1, "accepted", "Tartu"),
        ("more_confident_wins", 0.71, "accepted", "Tartu"),
        ("more_confident_wins", 0.7, "rejected", "Ghent"),
    ],
)
def test_the_policy_settles_a_contradiction(past, on_conflict, confidence, status, held):
    past.believe("Ghent", confidence=0.7)
    assert submit(past, "Tartu", confidence, on_conflict=on_conflict).status == status
    assert past.values_at("2025-01-01") == [held]


@pytest.mark.parametrize(
    ("policy", "reason"),
    [
        ({"min_confidence": 0.7, "allowed_predicates": ["Location"]}, "new"),
        ({"min_confidence": 0.71}, "low_confidence"),
        ({"allowed_predicates": []}, "predicate_not_allowed"),
    ],
)
def test_the_policy_sets_a_least_confidence_and_the_allowed_predicates(past, policy, reason):
    assert submit(past, "Ghent", 0.7, **policy).reason == reason


def test_a_retracted_value_waits_for_a_person_even_where_the_newest_wins(past):
    ghent = past.believe("Ghent")
    past.append(*beliefs.retract(Retraction(), ghent, None, past.mint))
    verdict = submit(past, "ghent", on_conflict="newest_wins")
    assert (verdict.status, verdict.reason) == ("conflict", "matches_retracted")
    assert verdict.against.id == ghent.id


def test_an_agents_own_belief_hides_the_shared_one(past):
    past.believe("Ghent")
    own = past.believe("Tartu", owner=SCOUT)
    assert submit(past, "Ghent").against == own


def test_what_replaces_a_belief_keeps_its_owner_and_attributes(past):
    ghent = past.believe("Ghent", pinned=True)
    [replacement] = rules.overriding(candidate("Tartu"), [ghent])
    tartu = past.accept(replacement)
    assert (tartu.agent_id, tartu.pinned) == (None, True)
    assert (past.values_at("2021-01-01"), past.values_at("2025-01-01")) == (["Ghent"], ["Tartu"])


def test_a_correction_holds_from_the_wrong_beliefs_start_and_only_once(past):
    ghent = past.believe("Ghent")
    [correction] = rules.correcting(candidate("Tartu"), ghent, [ghent])
    past.accept(correction)
    assert past.values_at("2021-01-01") == ["Tartu"]
    with pytest.raises(ConflictError, match="corrected already"):
        rules.correcting(candidate("Oslo"), past.now(ghent), past.standing())


def test_one_answer_settles_every_repeat_of_a_conflict_and_cannot_be_changed(past):
    past.believe("Ghent")
    items = History(intake_events.evolve)
    held = [item_of(items, past, value) for value in ("Tartu", "tartu", "Oslo")]
    settled = items.append(*rules.resolve(held[0], held, KEEP, None))
    assert [items.now(item).pending for item in held] == [False, False, True]
    assert not rules.needs_resolving(settled, KEEP)
    with pytest.raises(ConflictError, match="already resolved"):
        rules.needs_resolving(settled, IntakeResolution(action="replace"))


def test_an_acknowledged_conflict_stops_waiting_and_can_still_be_resolved(past):
    past.believe("Ghent")
    items = History(intake_events.evolve)
    item = items.append(*rules.acknowledge(item_of(items, past, "Tartu")))
    assert (item.pending, rules.acknowledge(item)) == (False, [])
    assert rules.needs_resolving(item, KEEP)
