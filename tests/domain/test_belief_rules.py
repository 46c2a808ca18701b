"""Asserting, superseding, correcting, retracting and amending."""

import json

import pytest

from ledger.domain.beliefs import beliefs as rules
from ledger.wire.beliefs import Amendment, Retraction, Supersession
from ledger.wire.errors import ConflictError, ValidationError
from ledger.wire.time import Time
from tests.domain.history import NOW, Beliefs, claim, types


@pytest.fixture
def past():
    return Beliefs()


def supersede(past, belief, value, **fields):
    times = {name: Time.of(text) for name, text in fields.items() if name.startswith("valid_")}
    command = Supersession(value=value, **fields | times)
    return rules.supersede(command, past.now(belief), past.standing(), NOW, past.mint)[1]


def retract(past, belief, previous=None, **fields):
    previous = previous and past.now(previous)
    return rules.retract(Retraction(**fields), past.now(belief), previous, past.mint)


def test_a_new_value_ends_the_old_one_where_it_starts(past):
    ghent = past.believe("Ghent")
    tartu_id, events = past.decide(claim("Tartu", "2024-01-01"))
    assert types(events) == ["belief.superseded", "belief.asserted"]
    assert past.append(*events).supersedes == ghent.id
    assert past.now(ghent).superseded_by == tartu_id
    assert past.values_at("2023-12-31T23:59:59.999999Z") == ["Ghent"]
    assert past.values_at("2024-01-01") == ["Tartu"]


def test_values_of_a_predicate_with_many_stand_side_by_side(past):
    past.believe("Ghent", cardinality="many")
    past.believe("Tartu", "2024-01-01", cardinality="many")
    assert past.values_at("2025-01-01") == ["Ghent", "Tartu"]


@pytest.mark.parametrize(("given", "held"), [(None, 0.6), ("low", 0.6), (0.6, 0.6), (0.9, 0.9)])
def test_a_repeat_reinforces_and_raises_confidence_only_to_what_is_given(past, given, held):
    first = past.believe("Ghent", confidence=0.6)
    again = past.believe("Ghent", "2022-01-01", confidence=given)
    assert (again.id, again.reinforcements, again.confidence) == (first.id, 1, held)


def test_a_derived_belief_is_no_more_confident_than_its_sources(past):
    derived = past.accept(claim("Ghent", confidence=1, derived_from=["a", "a"]), ceiling=0.4)
    assert (derived.confidence, derived.source, derived.derived_from) == (0.4, "derived", ("a",))


def test_values_are_equal_as_json_is(past):
    for value in (1, 1.0, True, "1", {"a": 1, "b": [2.0]}, {"b": [2], "a": 1.0}):
        past.believe(value, cardinality="many")
    assert json.dumps(past.values_at("2025-01-01")) == '[1, true, "1", {"a": 1, "b": [2.0]}]'


def test_an_equal_value_that_is_not_covered_is_a_new_belief(past):
    past.believe("Ghent", "2020-01-01", "2022-01-01", cardinality="many")
    _id, covered = past.decide(claim("Ghent", "2020-06-01", "2022-01-01", cardinality="many"))
    _id, longer = past.decide(claim("Ghent", "2020-06-01", "2022-01-02", cardinality="many"))
    assert (types(covered), types(longer)) == (["belief.reinforced"], ["belief.asserted"])


def test_a_backfill_ends_where_the_later_value_starts_and_cannot_overlap_it(past):
    ghent = past.believe("Ghent", "2024-01-01")
    with pytest.raises(ConflictError, match=ghent.id):
        past.believe("Oslo", "2018-01-01", "2024-06-01")
    assert past.believe("Tartu", "2019-01-01").valid_to == ghent.valid_from
    assert past.now(ghent) == ghent


def test_a_bounded_belief_splits_the_one_that_it_interrupts(past):
    past.believe("Ghent", None)
    past.believe("Oslo", "2021-01-01", "2021-12-31")
    years = [past.values_at(f"{year}-01-01") for year in (1900, 2021, 2022)]
    assert years == [["Ghent"], ["Oslo"], ["Ghent"]]


def test_a_belief_needs_a_value(past):
    with pytest.raises(ValidationError, match="retract the belief instead"):
        past.believe(None)


def test_a_successor_starts_now_with_the_same_attributes_and_its_own_confidence(past):
    old = past.believe("Ghent", tags=["home"], confidence=0.5)
    new = past.append(*supersede(past, old, "Tartu"))
    assert (new.valid_from, new.tags, new.confidence) == (NOW, ("home",), 0.85)
    with pytest.raises(ConflictError, match=new.id):
        supersede(past, old, "Oslo")


def test_a_corrected_value_was_never_true_and_is_corrected_once(past):
    old = past.believe("Ghent")
    past.believe("Tartu", "2024-01-01")
    past.append(*supersede(past, old, "Genk", correction=True))
    assert (past.values_at("2021-01-01"), past.values_at("2025-01-01")) == (["Genk"], ["Tartu"])
    with pytest.raises(ConflictError, match="already superseded"):
        supersede(past, old, "Oslo", correction=True)


def test_a_successor_cannot_start_earlier_and_corrects_at_the_same_start(past):
    old = past.believe("Ghent")
    with pytest.raises(ValidationError, match="valid_from"):
        supersede(past, old, "Genk", valid_from="2019-01-01")
    past.append(*supersede(past, old, "Genk", valid_from="2020-01-01"))
    assert past.now(old).corrected and past.values_at("2020-01-01") == ["Genk"]


def test_a_retraction_holds_for_all_times_and_a_second_does_nothing(past):
    belief = past.believe("Ghent")
    past.append(*retract(past, belief))
    assert past.values_at("2021-01-01") == retract(past, belief) == []
    with pytest.raises(ConflictError, match="retracted"):
        supersede(past, belief, "Tartu")


@pytest.mark.parametrize(("restore", "held"), [(False, []), (True, ["Ghent"])])
def test_a_retraction_restores_the_previous_value_only_if_asked(past, restore, held):
    ghent, wrong = past.believe("Ghent"), past.believe("Tartu", "2022-01-01")
    past.append(*retract(past, wrong, ghent, restore_previous=restore))
    assert (past.values_at("2021-01-01"), past.values_at("2025-01-01")) == (["Ghent"], held)


def test_a_retracted_value_is_not_restored(past):
    ghent, wrong = past.believe("Ghent"), past.believe("Tartu", "2022-01-01")
    past.append(*retract(past, ghent))
    assert types(retract(past, wrong, ghent, restore_previous=True)) == ["belief.retracted"]


def test_an_amendment_records_only_a_change_and_takes_no_occupied_slot(past):
    belief, rival = past.believe("Ghent"), past.believe("Tartu", cardinality="many")
    assert rules.amend(Amendment(pinned=False), belief, []) == []
    assert past.append(*rules.amend(Amendment(pinned=True), belief, [])).pinned
    with pytest.raises(ConflictError, match=rival.id):
        rules.amend(Amendment(project="move"), belief, [rival])
