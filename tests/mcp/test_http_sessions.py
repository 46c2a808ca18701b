from concurrent.futures import ThreadPoolExecutor

import pytest

from ledger.service.access import grants
from tests.support.api import HTTP, Api
from tests.support.site import Site

HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "test", "version": "1"},
}
STATUS = {"name": "ko_status"}


@pytest.fixture
def ines(api):
    return api.with_key(user_id="ines")


def post(client, method, params, **headers):
    body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    headers |= {"Accept": "application/json, text/event-stream"}
    return client.send("POST", "/mcp", headers=headers, json=body)


def begin(client):
    return {"Mcp-Session-Id": post(client, "initialize", HELLO).headers["mcp-session-id"]}


def call(client, session, name, **arguments):
    reply = post(client, "tools/call", {"name": name, "arguments": arguments}, **session)
    return reply.json()["result"]["content"][-1]["text"]


def test_a_request_needs_a_key_and_an_allowed_origin(api, ines):
    assert HTTP.post(f"{api.url}/mcp").status_code == 401
    assert post(ines, "initialize", HELLO, Origin="https://elsewhere.example").status_code == 403
    rebound = {"Host": "elsewhere.example", "Origin": "http://elsewhere.example"}
    assert post(ines, "initialize", HELLO, **rebound).status_code == 403
    assert post(ines, "initialize", HELLO, Origin=api.url).status_code == 200


def test_a_session_serves_only_the_key_that_began_it(api, ines):
    session = begin(ines)
    [key] = [one for one in api.items("/v1/keys") if one["user_id"] == "ines"]
    assert post(ines, "tools/call", STATUS).status_code == 400
    for other in api.with_key(user_id="odo"), api.with_key(user_id="ines"), ines.scoped(agent="a"):
        assert post(other, "tools/call", STATUS, **session).status_code == 404
    assert "paused" in call(ines, session, "ko_status")
    api.post(f"/v1/keys/{key['id']}/revoke")
    assert post(ines, "tools/call", STATUS, **session).status_code == 401


def test_a_session_ends_when_it_is_deleted_or_left_for_a_week(api, ines, clock):
    deleted, left = begin(ines), begin(ines)
    assert ines.send("DELETE", "/mcp", headers=deleted).status_code == 204
    assert post(ines, "tools/call", STATUS, **deleted).status_code == 404
    clock.advance(days=8)
    assert post(ines, "tools/call", STATUS, **left).status_code == 404
    list(grants.expire(api.ledger))
    assert api.sql("SELECT id FROM mcp_sessions WHERE tenant_id = {tenant}") == []


def test_any_server_serves_a_session_and_the_database_cannot_read_it(site, api, ines):
    session, settings = begin(ines), site.ledger.settings
    with Site(settings.home, settings.database_url) as second, ThreadPoolExecutor(4) as threads:
        clients = [ines, Api(second.url, ines.key)]
        call(clients[0], session, "ko_pause", reason="therapy")
        assert "paused (explicit)" in call(clients[1], session, "ko_status")

        def add(number):
            call(clients[number % 2], session, "ko_todos", action="add", text=f"therapy {number}")

        list(threads.map(add, range(12)))
    assert len(call(ines, session, "ko_todos").splitlines()) == 12
    stored = repr(api.sql("SELECT * FROM mcp_sessions WHERE tenant_id = {tenant}"))
    assert "ines" in stored and "therapy" not in stored and session["Mcp-Session-Id"] not in stored
    assert api.position == 0


@pytest.mark.parametrize("path", ["/mcp", "/mcp/memory", "/api/me"])
def test_only_an_admins_key_acts_as_the_local_user(api, path):
    def ask(client):
        if path == "/api/me":
            return client.send("GET", path)
        body = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": HELLO}
        return client.send("POST", path, headers={"Accept": "application/json"}, json=body)

    assert ask(api).status_code == 200
    agent = api.with_key(agent_id="scout")
    for client in (agent, *map(api.with_key, ("reader", "writer", "auditor"))):
        refusal = ask(client)
        assert refusal.status_code == 403 and "ledger keys create --user" in refusal.text
        assert ask(client.scoped("ines")).status_code == 200
