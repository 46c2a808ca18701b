"""Recording, fading, linking and strengthening memories."""

import math

import pytest

from ledger.domain.core.scope import Owner
from ledger.domain.memories import fading, memory_events
from ledger.domain.memories import memories as rules
from ledger.wire.errors import ConflictError, ValidationError
from ledger.wire.memories import NewMemory
from ledger.wire.time import DAY, Time
from tests.domain.history import INES, NOW, History

DEFAULTS = rules.Defaults(importance=0.5, stability=0.5, decay_days={})


@pytest.fixture
def past():
    return History(memory_events.evolve)


def remember(past, content="Keeps bees", owner=INES, **fields):
    command = NewMemory(content=content, **fields)
    return past.append(rules.record(command, owner, DEFAULTS, NOW, past.mint))


def after(days):
    return Time.from_micros(NOW.micros + days * DAY)


def test_a_blank_memory_is_refused(past):
    with pytest.raises(ValidationError, match="content"):
        remember(past, " \n")


@pytest.mark.parametrize(
    ("fields", "left"),
    [
        ({"memory_type": "episodic"}, math.exp(-3)),
        ({"memory_type": "semantic"}, math.exp(-1)),
        ({"memory_type": "procedural"}, 1),
        ({"memory_type": "episodic", "pinned": True}, 1),
        ({"memory_type": "episodic", "occurred_at": after(100)}, 1),
    ],
)
def test_what_is_left_after_90_days_goes_by_type_pin_and_time(past, fields, left):
    assert fading.as_of(remember(past, **fields), None, after(90)).retention == pytest.approx(left)


@pytest.mark.parametrize(("days", "gain"), [(0, 0), (7, 0.1), (14, 0.2), (70, 0.2)])
def test_a_spaced_recall_strengthens_more_than_a_crowded_one(past, days, gain):
    memory = remember(past)
    [recall] = rules.reinforce([memory], INES, after(days), past.mint)
    assert recall.gains == ((memory.position, gain),)


def test_a_recall_links_only_the_hits_of_one_owner(past):
    hits = [remember(past, owner=owner) for owner in (INES, Owner("odo"), INES)]
    [recall] = rules.reinforce(hits, INES, NOW, past.mint)
    assert recall.linked == ((hits[0].position, hits[2].position),)
    assert rules.reinforce([], INES, NOW, past.mint) == []


def test_a_links_strength_adds_up_to_one(past):
    ends = remember(past), remember(past)
    assert [rules.link(*ends, added, 0.5, past.mint).strength for added in (0.2, 0.9)] == [0.7, 1]


def test_a_link_needs_two_active_memories(past):
    memory, other = remember(past), remember(past)
    with pytest.raises(ValidationError, match="itself"):
        rules.link(memory, memory, 0.5, 0, past.mint)
    with pytest.raises(ConflictError, match="retracted"):
        rules.link(memory, past.append(*rules.retract(other, None)), 0.5, 0, past.mint)


def test_a_second_retraction_does_nothing(past):
    retracted = past.append(*rules.retract(remember(past), "wrong"))
    assert (retracted.status, rules.retract(retracted, "wrong")) == ("retracted", [])


def test_originals_stand_again_unless_they_were_given_up_with_their_summary(past):
    original, summary = remember(past), remember(past)
    original = past.append(
        memory_events.MemorySuperseded(id=original.id, owner=INES, superseded_by=summary.id)
    )
    assert past.append(*rules.restore(summary, [original])).status == "active"
    assert rules.restore(past.append(*rules.retract(summary, None)), [original]) == []
