"""Every route is aimed at Ines's records by those who may not see them."""

import json
import re

import pytest

from ledger.wire.common import Scoped
from ops.wiring import ROUTES
from tests.cases import MARKER, USER, World, calls
from tests.support.api import HTTP

CALLS = calls()
BY_NAME = {f"{route.method} {route.path}": route for route in ROUTES}


def test_every_route_has_a_case():
    assert sorted(CALLS) == sorted(BY_NAME)


def strangers(admin):
    return [admin.with_key(user_id="odo"), admin.with_key(user_id=USER, agent_id="rival")]


def attempt(client, name, ids, **fields):
    """The status, the reply's first text, and what the request itself said."""
    route, call = BY_NAME[name], CALLS[name]
    path = re.sub(r"\{\w+\}", ids.get(call.id, call.id or ""), route.path)
    given = call.given(ids) | fields
    options = {"json": given} if route.endpoint.has_body else {"params": given}
    headers = {"Authorization": f"Bearer {client.key}"}
    with HTTP.stream(route.method, client.url + path, headers=headers, **options) as reply:
        is_endless = "event-stream" in reply.headers.get("content-type", "")
        text = next(reply.iter_text()) if is_endless else reply.read().decode()
    text = re.sub(r'"(request_id|position)":"?\w+"?', "", text)
    return reply.status_code, text, path + json.dumps(given)


@pytest.mark.parametrize("name", sorted(CALLS))
def test_a_stranger_gets_what_an_empty_ledger_would_give(site, api, name):
    world, route = World(api), BY_NAME[name]
    CALLS[name].prepare(world)
    before = api.position
    neighbour, empty = site.tenant(), site.tenant()
    pairs = [(neighbour, site.tenant())]
    if not (CALLS[name].tenant_wide and route.method == "GET"):
        pairs += zip(strangers(api), strangers(empty), strict=True)
    for stranger, control in pairs:
        status, text, said = attempt(stranger, name, world.ids)
        expected_status, expected_text, _ = attempt(control, name, world.ids)
        assert status == expected_status < 500
        assert MARKER in said or MARKER not in text
        if route.method == "GET" and not CALLS[name].differs:
            assert text == expected_text
    later = api.get("/v1/events", after=before)["items"]
    assert [event for event in later if event["record"] <= before] == []

    # The case is a real one only if it works for the rightful caller.
    needs_admin = CALLS[name].tenant_wide or route.use_case.role in ("auditor", "admin")
    rightful = api if needs_admin else world.ines
    if CALLS[name].no_agent:
        rightful = api.with_key(user_id=USER)
    status, text, _ = attempt(rightful, name, world.ids)
    assert status < 300, text


@pytest.mark.parametrize("name", sorted(CALLS))
def test_no_route_answers_without_a_key(site, name):
    route = BY_NAME[name]
    reply = HTTP.request(route.method, site.url + re.sub(r"\{\w+\}", "x", route.path))
    assert (reply.status_code, reply.json()["code"]) == (401, "unauthenticated")


BY_ID = [
    name
    for name, route in BY_NAME.items()
    if route.endpoint.parameters and route.input and issubclass(route.input, Scoped)
    if not CALLS[name].tenant_wide and "/agents/" not in name
    if "{key}" not in name  # A key is no id: each owner has their own.
]


def test_a_call_by_id_that_names_another_user_finds_nothing(api):
    world = World(api)
    before = api.position
    statuses = {name: attempt(api, name, world.ids, user_id="odo")[0] for name in BY_ID}
    assert statuses == dict.fromkeys(BY_ID, 404) and api.position == before


def test_a_call_by_id_that_names_the_owner_works(api):
    world = World(api)
    for name in sorted(BY_ID, key=lambda one: "/retract" in one):
        if "GET" in name or "/retract" in name:
            status, text, _ = attempt(api, name, world.ids, user_id=USER)
            assert status == 200, (name, text)


def test_naming_the_owner_does_not_change_who_acted(api):
    belief = api.believe("user:ann", "role", "cook")
    path = f"/v1/assertions/{belief['id']}/supersede"
    new = api.post(path, {"value": "chef", "user_id": "ann"})
    assert (new["user_id"], new["written_by"]) == ("ann", belief["written_by"])
