"""`types` and `user_id` on the log and its feed."""

import json
from random import Random

import pytest

from ledger.service.core import events
from ledger.store.log import outlines
from tests.cases import USER, World
from tests.support.api import HTTP


def paged(api, **query):
    found, after = [], 0
    while True:
        page = api.get("/v1/events", after=after, **query)
        found += page["items"]
        if len(page["items"]) < query["limit"]:
            assert page["read_to"] == api.position
            return found
        after = page["read_to"]
        assert after == found[-1]["position"]


def passes(line, types, user):
    if line["type"] == "log.erased":
        return True
    if user and json.loads(line["body"] or "{}").get("owner", {}).get("user_id") != user:
        return False
    return any(line["type"].startswith(name.rstrip("*")) for name in (types or "*").split(","))


@pytest.mark.parametrize("stretch", [4, events.STRETCH_EVENTS])
def test_a_filter_gives_what_reading_every_event_would(api, monkeypatch, stretch):
    monkeypatch.setattr(events, "STRETCH_EVENTS", stretch)
    monkeypatch.setattr(events, "PIECE_BYTES", 1500)
    World(api)
    random = Random(30)
    for number in range(40):
        belief = api.believe(f"user:{random.choice([USER, 'odo', 'odo', 'gone'])}", "p", number)
        if random.random() < 0.3:
            api.post(f"/v1/assertions/{belief['id']}/retract")
        if number % 15 == 14:
            api.post("/v1/erasures", {"user_id": "gone"})
    whole = paged(api, limit=1000)
    assert [line["position"] for line in whole] == [*range(1, api.position + 1)]
    for types in (None, "belief.*", "belief.retracted,signal.*", "log.key_changed"):
        for user in (None, USER, "odo", "gone"):
            expected = [line for line in whole if passes(line, types, user)]
            given = {name: value for name, value in [("types", types), ("user_id", user)] if value}
            for limit in (7, 1000):
                assert paged(api, limit=limit, **given) == expected, (given, limit)


def test_a_filter_that_matches_little_reads_little(api, monkeypatch):
    facts = [{"subject": "user:odo", "predicate": f"p{n}", "value": n} for n in range(500)]
    api.post("/v1/assertions/batch", {"items": facts})
    api.post("/v1/memories", {"content": "bees", "user_id": "ines"})
    monkeypatch.setattr(outlines, "between", None)
    for query in ({"types": "memory.*"}, {"user_id": "ines"}):
        page = api.get("/v1/events", **query)
        assert ([line["position"] for line in page["items"]], page["read_to"]) == ([501], 501)


def test_a_user_with_many_records_costs_no_more_in_a_longer_log(api, monkeypatch):
    def believe(user, count):
        facts = [
            {"subject": f"user:{user}", "predicate": f"p{n}", "value": n} for n in range(count)
        ]
        return api.post("/v1/assertions/batch", {"items": facts})["items"]

    def counting(connection, tenant_id, positions, at=outlines.at):
        headers.extend(positions)
        return at(connection, tenant_id, positions)

    first, headers = believe("ines", 30)[0], []
    believe("odo", 500)
    api.post(f"/v1/assertions/{first['id']}/retract")
    monkeypatch.setattr(events, "STRETCH_EVENTS", 20)
    monkeypatch.setattr(outlines, "at", counting)
    page = api.get("/v1/events", user_id="ines", after=30)
    assert ([line["position"] for line in page["items"]], page["read_to"]) == ([531], 531)
    assert len(headers) == 20


@pytest.mark.parametrize("types", ["beliefs.*", "belief", "belief.*,", "belief.asser*"])
def test_a_type_that_does_not_exist_is_refused(api, types):
    for path in ("/v1/events", "/v1/events/stream"):
        assert "names no type of event" in api.get(path, 422, types=types)["detail"]


def test_the_feed_filters_says_how_far_it_has_read_and_shows_erasures(api):
    api.believe("user:ines", "p", 1)
    api.post("/v1/memories", {"content": "bees", "user_id": "odo"})
    api.believe("user:odo", "p", 2)
    headers = {"Authorization": f"Bearer {api.key}"}
    url = f"{api.url}/v1/events/stream?types=memory.*&user_id=odo"
    with HTTP.stream("GET", url, headers=headers) as reply:
        lines = (line for line in reply.iter_lines() if line and not line.startswith(":"))
        assert [next(lines)[:5] for _ in range(3)] == ["id: 2", "data:", "id: 3"]
        api.post("/v1/erasures", {"user_id": "ines"})
        assert (next(lines), json.loads(next(lines)[6:])["type"]) == ("id: 4", "log.erased")
