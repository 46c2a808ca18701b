from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.memories import recall, remember

INES = "user:ines"


def derive(api, predicate, *sources, **fields):
    return api.believe(INES, predicate, "so", derived_from=[one["id"] for one in sources], **fields)


def doubts(api, **query):
    beliefs = api.items("/v1/assertions", subject=INES, **query)
    return {one["predicate"] for one in beliefs if one["doubted"]}


def retract(api, belief):
    api.post(f"/v1/assertions/{belief['id']}/retract", {})


@pytest.mark.parametrize(
    ("act", "body"),
    [
        ("retract", {}),
        ("supersede", {"value": "Tartu"}),
        ("supersede", {"value": "Tartu", "correction": True}),
    ],
)
def test_a_fall_casts_doubt_at_any_remove_and_not_on_the_past(api, act, body):
    home = api.believe(INES, "location", "Ghent")
    derive(api, "alarm", derive(api, "commute", home))
    derive(api, "other", api.believe(INES, "pet", "cat"))
    before = api.position
    api.post(f"/v1/assertions/{home['id']}/{act}", body)
    assert doubts(api) == {"commute", "alarm"}
    assert doubts(api, as_of_position=before) == set()
    api.cli("rebuild")
    assert doubts(api) == {"commute", "alarm"}


@pytest.mark.parametrize("with_new_source", [False, True])
def test_each_belief_is_doubted_until_it_is_itself_asserted_again(api, with_new_source):
    home = api.believe(INES, "location", "Ghent")
    commute = derive(api, "commute", home)
    derive(api, "alarm", commute)
    new = api.believe(INES, "location", "Tartu")
    doubtful = api.position
    assert api.call("PATCH", f"/v1/assertions/{commute['id']}", {"pinned": True})["doubted"]

    again = derive(api, "commute", new if with_new_source else home)
    assert (again["id"], again["doubted"]) == (commute["id"], False)
    assert not derive(api, "fare", commute)["doubted"]
    assert doubts(api) == {"alarm"}
    api.believe(INES, "alarm", "so")
    assert doubts(api) == set()
    assert doubts(api, as_of_position=doubtful) == {"commute", "alarm"}

    retract(api, new if with_new_source else home)
    assert doubts(api) == {"commute", "alarm", "fare"}


def test_a_belief_on_a_fallen_or_doubted_source_starts_doubted(api):
    home = api.believe(INES, "location", "Ghent")
    moved = api.believe(INES, "location", "Tartu", derived_from=[home["id"]])
    assert not moved["doubted"]
    commute = derive(api, "commute", home)
    assert commute["doubted"] and derive(api, "alarm", commute)["doubted"]


def test_beliefs_that_are_derived_from_each_other_are_read(api):
    home = api.believe(INES, "location", "Ghent")
    first = derive(api, "first", home)
    derive(api, "first", home, derive(api, "second", first))
    retract(api, home)
    assert doubts(api) == {"first", "second"}


def test_a_callers_retraction_casts_doubt_and_consolidation_none(api, clock):
    clock.set("2040-01-01")
    ines = api.scoped("ines")
    faint = {"memory_type": "episodic", "importance": 0, "stability": 0}
    old = remember(ines, "Went to the fair", **faint)
    for number in range(5):
        derive(ines, "summarised", turn := remember(ines, f"Coffee in cup {number}", **faint))
    clock.set("2043-01-01")
    ines.post("/v1/consolidate", {})
    statuses = [ines.get(f"/v1/memories/{one['id']}")["status"] for one in (old, turn)]
    assert statuses == ["retracted", "superseded"]
    derive(ines, "faded", old)
    derive(ines, "denied", wrong := remember(ines, "I own a boat"))
    ines.post(f"/v1/memories/{wrong['id']}/retract", {"reason": "faded"})
    edge = {"from_subject": INES, "relationship_type": "owns", "to_subject": "boat"}
    derive(ines, "sailor", edge := ines.post("/v1/relationships", edge))
    ines.post(f"/v1/relationships/{edge['id']}/retract", {})
    assert doubts(ines) == {"denied", "sailor"}


def test_a_caller_who_gives_consolidations_reason_still_casts_doubt(api, clock):
    clock.set("2040-01-01")
    ines = api.scoped("ines")
    derive(ines, "denied", wrong := remember(ines, "I own a boat", memory_type="episodic"))
    clock.set("2043-01-01")
    ines.post(f"/v1/memories/{wrong['id']}/retract", {"reason": "faded"})
    assert doubts(ines) == {"denied"}


def test_every_way_to_see_a_belief_shows_the_doubt(api):
    source = api.scoped("ines", "scout").believe(INES, "rumour", "moving")
    belief = derive(api, "commute", source, user_id="ines")
    api.believe("office", "hours", "late", derived_from=[source["id"]], visibility="public")
    retract(api, source)
    reader = api.scoped("ines", "clerk")  # It cannot see the source.
    path = f"/v1/assertions/{belief['id']}"
    with ThreadPoolExecutor(8) as pool:  # Reads that wait together share their statements.
        shown = [*pool.map(reader.get, [path] * 16)]
    shown += [hit["belief"] for hit in recall(reader, "commute")]
    shown += reader.post("/v1/users/identify", {})["memories"]
    shown += api.get(f"/v1/assertions/{source['id']}/impact")["beliefs"]
    assert [one["doubted"] for one in shown] == [True] * 20
    for format in ("xml", "markdown"):
        assert reader.get("/v1/context", format=format)["text"].count("doubted") == 2
