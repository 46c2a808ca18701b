"""A call that needs a few of a user's records does not read the rest."""

from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.site import Site
from tests.support.steps import counting_reads, counting_steps

INES = {"user_id": "ines"}


def known(predicate):
    return {**INES, "subject": "hive", "predicate": predicate, "object_value": "wax"}


def days_ago(days):
    return (datetime(2025, 3, 1, 12, tzinfo=UTC) - timedelta(days=days)).isoformat()


def feel(api, days):
    signal = {"type": "excitement", "content": "bees", "occurred_at": days_ago(days)}
    api.post("/v1/signals", INES | signal)


def decide(api, days):
    asked = {"question": "swarm", "choice": "yes", "confidence": 0.8}
    decisions = [asked | {"id": f"d{n}", "decided_at": days_ago(d)} for n, d in enumerate(days)]
    outcomes = [{"decision_id": one["id"], "correct": True} for one in decisions]
    for part in {"decisions": decisions}, {"outcomes": outcomes}:
        api.post("/v1/decisions", INES | part)


def fill(api, size):
    api.post("/v1/knowledge/bootstrap", {"items": [known(f"p{n}") for n in range(size)]})
    liked = {"subject": "user:ines", "predicate": "likes"}
    api.post("/v1/assertions/batch", {"items": [liked | {"value": n} for n in range(size)]})
    public = {"subject": "bees", "predicate": "like", "visibility": "public"}
    api.post("/v1/assertions/batch", {"items": [public | {"value": n} for n in range(size)]})
    notes = [{**INES, "content": f"note {n}"} for n in range(size)]
    api.post("/v1/memories/batch", {"items": notes})
    decide(api, range(size))
    api.scoped(user="ines").get("/v1/reflex-policy")
    for number in range(10 + size // 5):
        feel(api, number)
        api.post("/v1/reminders", {**INES, "content": f"errand {number}"})
        edge = {"from_subject": "user:ines", "to_subject": f"place:{number}"}
        api.post("/v1/relationships", {**INES, **edge, "relationship_type": "visits"})
    api.post("/v1/assertions/batch", {"items": [liked | {"value": -n} for n in range(1, 20)]})
    api.believe("user:odo", "name", "Odo")
    api.get("/v1/checkpoint")
    return api.get("/v1/knowledge/lookup", **INES, subject="hive", predicate="p0")


def share(api, reference):
    return api.post("/v1/shares", {**INES, "recipient": "odo", "ko_hashes": [reference]})


CALLS = {
    "lookup": lambda api, _: api.get(
        "/v1/knowledge/lookup", **INES, subject="hive", predicate="p1"
    ),
    "put": lambda api, _: api.post("/v1/knowledge", known("new")),
    "seed": lambda api, _: api.post("/v1/knowledge/bootstrap", {"items": [known("seed")]}),
    "change": lambda api, one: api.call("PATCH", f"/v1/knowledge/{one['id']}", {"pinned": True}),
    "share by id": lambda api, one: share(api, one["id"]),
    "share by hash": lambda api, one: share(api, one["hash"]),
    "dismiss": lambda api, _: api.post("/v1/reminders/dismiss", {**INES, "content": "ERRAND  3"}),
    "identify": lambda api, _: api.post("/v1/users/identify", {**INES, "limit": 5}),
    "signal series": lambda api, _: api.get("/v1/signals/series", **INES, limit=3),
    "calibration series": lambda api, _: api.get("/v1/calibration/series", **INES, limit=3),
    "reflex policy": lambda api, _: api.scoped(user="ines").get("/v1/reflex-policy"),
    "by subject": lambda api, _: api.get("/v1/assertions", **INES, subject="user:ines", limit=5),
    "own and public": lambda api, _: api.scoped(user="ines").get("/v1/memories", limit=5),
    "due": lambda api, _: api.get("/v1/reminders", **INES, due=True, limit=2),
    "not yet due, of anyone": lambda api, _: api.get("/v1/reminders", due=False, limit=2),
    "impact": lambda api, one: api.get(f"/v1/assertions/{one['id']}/impact"),
    "export": lambda api, _: api.send(
        "GET", "/v1/exports", params={"user_id": "odo"}
    ).raise_for_status(),
}


@pytest.fixture(scope="module")
def cost(new_database):
    """Gives a call's work in each tenant, and an amount of work that is next to nothing."""
    with ExitStack() as stack:
        home, url = stack.enter_context(new_database())
        steps = stack.enter_context(counting_reads() if url else counting_steps())
        site = stack.enter_context(Site(home, url, embedder="none"))
        filled = [(api := site.tenant(), fill(api, size)) for size in (110, 1000)]

        def of(call, counts):
            for api, first in filled:
                before = steps(counts)
                call(api, first)
                yield steps(counts) - before

        yield of, 40 if url else 500


@pytest.mark.parametrize("name", CALLS)
def test_ten_times_the_records_take_no_more_steps(cost, name):
    of, little = cost
    small, large = of(CALLS[name], counts=name != "identify")
    assert large <= 1.2 * small + little


def test_people_and_names_are_found_past_the_limit_and_in_projects(api):
    api.believe("user:ines", "display_name", "Ines", project="hive")
    for name in "Ada", "Odo", "Una":
        api.post("/v1/users/people", {**INES, "name": name, "relationship": "knows"})
    api.believe("person:una", "role", "keeper", **INES, project="hive")
    edge = {"from_subject": "person:ada", "to_subject": "user:ines", "relationship_type": "helps"}
    api.post("/v1/relationships", INES | edge)
    pinned = api.believe("user:ines", "diet", "vegan", pinned=True)
    for number in range(3):
        edge = {"from_subject": "user:ines", "to_subject": f"place:{number}"}
        api.post("/v1/relationships", {**INES, **edge, "relationship_type": "visits"})
        newest = api.believe("user:ines", "likes", number)

    whole, part = (api.post("/v1/users/identify", {**INES, "limit": n}) for n in (100, 2))
    assert [one["id"] for one in part["memories"]] == [pinned["id"], newest["id"]]
    assert [(one["name"], one["role"]) for one in part["people"]] == [
        ("Ada", None),
        ("Una", "keeper"),
    ]
    assert part["people"] == whole["people"][:2] and part["display_name"] == "Ines"
    assert part["omitted"] == len(whole["memories"]) - 2 + 1


@pytest.mark.parametrize(
    ("series", "bucket", "periods"),
    [("signals", "day", 9), ("calibration", "week", 7), ("calibration", "year", 4)],
)
def test_the_pages_of_a_series_with_gaps_are_the_whole_series(api, series, bucket, periods):
    days = [0, 0, 1, 2, 30, 400, 400, 410, 420, 9000, 30000]
    decide(api, days)
    for one in days:
        feel(api, one)
    path, query = f"/v1/{series}/series", {**INES, "bucket": bucket}
    whole = api.get(path, **query, limit=100)["items"]
    assert len(whole) == periods
    for limit in 1, 2:
        assert api.items(path, **query, limit=limit) == whole
    assert api.items(path, **query, limit=1, **{"from": days_ago(9001)}) == whole[:-1]


def test_a_small_context_weighs_old_records_too(api):
    ines = api.scoped(user="ines")
    old = ines.believe("user:ines", "likes", "bees", confidence=1)
    liked = {"subject": "user:ines", "predicate": "likes", "confidence": 0.1}
    ines.post("/v1/assertions/batch", {"items": [liked | {"value": n} for n in range(150)]})
    assert ines.get("/v1/context", max_tokens=100)["ids"][0] == old["id"]


def test_a_small_context_keeps_an_old_profile_and_counts_all_that_it_omits(api):
    ines = api.scoped(user="ines")
    ines.post("/v1/users/people", {"name": "Odo", "relationship": "knows"})
    home = ines.believe("user:ines", "location", "Ghent")
    liked = {"subject": "user:ines", "predicate": "likes"}
    ines.post("/v1/assertions/batch", {"items": [liked | {"value": n} for n in range(110)]})
    for number in range(105):
        edge = {"from_subject": "user:ines", "to_subject": f"place:{number}"}
        ines.post("/v1/relationships", {**edge, "relationship_type": "visits"})
    small, whole = (ines.get("/v1/context", max_tokens=n) for n in (100, 100_000))
    assert small["ids"][0] == home["id"] and whole["omitted"] == 0
    assert len(small["ids"]) + small["omitted"] == len(whole["ids"]) == 219


@pytest.mark.parametrize("user", [None, "ines"])
def test_the_pages_of_a_crowded_subject_are_whole_and_in_order(api, user):
    def claims(subject, count, **fields):
        return [
            {"subject": subject, "predicate": "has", "value": n, **fields} for n in range(count)
        ]

    own, public = claims("hive", 70, **INES), claims("hive", 70, visibility="public")
    items = [one for pair in zip(own, public, strict=True) for one in pair]
    items[120:120] = claims("shed", 90, **INES) + claims("hive", 3, user_id="odo")
    made = api.post("/v1/assertions/batch", {"items": items})["items"]
    seen = [one for one in made if not user or one["user_id"] != "odo"]
    expected = [one["id"] for one in reversed(seen) if one["subject"] == "hive"]
    found = api.scoped(user=user).items("/v1/assertions", subject="hive", limit=7)
    assert [one["id"] for one in found] == expected


def test_the_pages_of_own_and_public_memories_are_merged_in_order(api):
    owners = [INES, {"visibility": "public"}, {"user_id": "odo"}]
    turns = [0, 1, 1, 1, 1, 2, 0, 0, 0, 0, 1, 2, 0]
    notes = [{"content": f"note {n}", **owners[turn]} for n, turn in enumerate(turns)]
    made = api.post("/v1/memories/batch", {"items": notes})["items"]
    expected = [one["id"] for one in reversed(made) if one["user_id"] != "odo"]
    found = api.scoped(user="ines").items("/v1/memories", limit=2)
    assert [one["id"] for one in found] == expected


@pytest.mark.parametrize("limit", [1, 100])
@pytest.mark.parametrize("whose", [INES, {}])
def test_due_reminders_are_listed_alike_whether_few_or_many(api, whose, limit):
    made = [
        api.post("/v1/reminders", {**INES, "content": f"errand {n}", "due_at": days_ago(days)})
        for n, days in enumerate([3, 9, -90_000, 1, 7, 2, -80_000, 8, 4, 6])
    ]
    for due, count in (True, 8), (False, 2):
        expected = [one["id"] for one in reversed(made) if (one["due_at"] < "2100") == due]
        found = api.items("/v1/reminders", **whose, due=due, limit=limit)
        assert [one["id"] for one in found] == expected and len(found) == count
