"""Recording and resolving signals, their decay and their trajectory."""

import pytest

from ledger.domain.core.scope import NOBODY
from ledger.domain.core.values import millionths
from ledger.domain.people import signals as rules
from ledger.wire.errors import ValidationError
from ledger.wire.signals import NewSignal
from ledger.wire.time import HOUR, Time
from tests.domain.history import INES, NOW, History


@pytest.fixture
def past():
    return History(rules.evolve)


def feel(past, kind, at="2030-01-09", owner=INES, **fields):
    command = NewSignal(type=kind, content="the launch", occurred_at=Time.of(at), **fields)
    return past.append(rules.record(command, owner, 24, NOW, past.mint))


def test_a_signal_has_a_user_and_is_at_most_five_minutes_ahead(past):
    assert feel(past, "concern", "2030-01-10T00:05:00Z").user_id == "ines"
    with pytest.raises(ValidationError, match="occurred_at"):
        feel(past, "concern", "2030-01-10T00:05:00.000001Z")
    with pytest.raises(ValidationError, match="user_id"):
        feel(past, "concern", owner=NOBODY)


def test_intensity_halves_with_each_half_life_and_never_grows():
    left = [rules.decayed(0.8, 24, hours * HOUR) for hours in (-1, 0, 24, 48)]
    assert left == [0.8, 0.8, 0.4, 0.2]


@pytest.mark.parametrize(
    ("felt", "expected"),
    [
        ([], "neutral"),
        ([("tension", 1)], "stable"),
        ([("gratitude", 0.65), ("excitement", 0.8)], "stable"),
        ([("gratitude", 0.65), ("satisfaction", 0.800001)], "warming"),
        ([("confusion", 0.65), ("frustration", 0.8)], "stable"),
        ([("sentiment", 1), ("tension", 0.150001)], "cooling"),
        ([("sentiment", 0), ("gratitude", 0.4), ("sentiment", 1)], "warming"),
    ],
)
def test_the_trajectory_compares_the_later_half_with_the_earlier(felt, expected):
    signed = [rules.sign_of(kind) * millionths(intensity) for kind, intensity in felt]
    assert rules.trajectory(signed) == expected


def test_a_positive_signal_resolves_the_earlier_negatives_on_its_subject_once(past):
    worry = feel(past, "concern")
    others = [
        feel(past, "gratitude"),
        feel(past, "concern", about_subject="project:hive"),
        feel(past, "concern", "2030-01-10"),
    ]
    assert rules.resolve_conflicting(feel(past, "tension"), [worry]) == []
    relief = feel(past, "satisfaction")
    [resolution] = rules.resolve_conflicting(relief, [worry, *others])
    resolved = past.append(resolution)
    assert (resolved.id, resolved.resolved_by) == (worry.id, relief.id)
    assert rules.resolve(resolved, None) == []
