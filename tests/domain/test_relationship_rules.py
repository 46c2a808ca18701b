"""Stating, ending and retracting a relationship, and its inverse."""

import pytest

from ledger.domain.beliefs import relationships as rules
from ledger.domain.core.scope import Owner
from ledger.wire.errors import ConflictError, ValidationError
from ledger.wire.relationships import NewRelationship
from ledger.wire.time import Time
from tests.domain.history import INES, NOW, History, types

END = Time.of("2024-01-01T00:00:00Z")


@pytest.fixture
def past():
    return History(rules.evolve)


def relate(past, start, kind, end, since="2020-01-01", owner=INES, **fields):
    command = NewRelationship(
        from_subject=start,
        relationship_type=kind,
        to_subject=end,
        valid_from=Time.of(since),
        **fields,
    )
    edges = past.records.values()
    same_ends = [edge for edge in edges if (edge.from_subject, edge.to_subject) == (start, end)]
    return past.append(rules.relate(command, owner, same_ends, NOW, past.mint))


def test_a_repeat_reinforces_only_the_same_owners_relationship_that_covers_it(past):
    first = relate(past, "a", "knows", "b", confidence="low")
    assert relate(past, "a", "knows", "b").confidence == 0.5
    again = relate(past, "a", "knows", "b", confidence=0.9)
    assert (again.id, again.confidence, again.reinforcements) == (first.id, 0.9, 2)
    assert relate(past, "a", "knows", "b", "2001-01-01").id != first.id
    assert relate(past, "a", "knows", "b", owner=Owner("odo")).id != first.id


def test_a_mirror_has_the_inverse_type_at_the_same_time(past):
    edge = relate(past, "odo", "manages", "ann")
    opposite = [
        relate(past, "ann", "reports_to", "odo"),
        relate(past, "ann", "mentors", "odo"),
        relate(past, "ann", "reports_to", "odo", "2001-01-01", valid_to=Time.of("2002-01-01")),
    ]
    assert rules.mirrors(edge, opposite) == opposite[:1]


@pytest.mark.parametrize(
    ("since", "fate"),
    [("2020-01-01", "relationship.ended"), ("2025-01-01", "relationship.retracted")],
)
def test_a_mirror_ends_with_it_or_falls_if_it_had_not_begun(past, since, fate):
    edge = relate(past, "odo", "manages", "ann")
    mirror = relate(past, "ann", "reports_to", "odo", since)
    assert types(rules.end(edge, [mirror], END, None)) == ["relationship.ended", fate]


def test_an_end_only_moves_earlier_and_never_before_the_start(past):
    ended = past.append(*rules.end(relate(past, "a", "knows", "b"), [], END, None))
    assert (ended.valid_to, rules.end(ended, [], NOW, None)) == (END, [])
    with pytest.raises(ValidationError, match="valid_to"):
        rules.end(ended, [], Time.of("2019-01-01"), None)


def test_a_retraction_takes_the_mirror_and_is_final(past):
    edge, mirror = relate(past, "a", "knows", "b"), relate(past, "b", "knows", "a")
    past.append(*rules.retract(edge, [mirror], None))
    assert past.now(edge).status == past.now(mirror).status == "retracted"
    assert rules.retract(past.now(edge), [], None) == []
    with pytest.raises(ConflictError, match="retracted"):
        rules.end(past.now(edge), [], END, None)
