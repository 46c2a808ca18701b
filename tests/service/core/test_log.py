"""The log: its lines, its guards, its feed, and group commit."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from hashlib import sha256
from urllib.parse import urlsplit

import pytest

from ledger.store.log import tenants
from ops.installation import wait_until
from tests.support.api import HTTP
from tests.support.site import Site


@contextmanager
def head_held(api):
    """Keep the writer waiting, so that the commands sent meanwhile share a commit."""
    with api.ledger.database.write() as connection:
        tenants.lock(connection, [api.tenant_id])
        yield


def wait_for_queue(api, length):
    wait_until(lambda: api.ledger._writer._waiting >= length, "writes to queue up")


def test_each_body_is_salted_hashed_and_names_its_actor(api):
    first = api.believe("user:odo", "role", "clerk")
    reply = api.send("POST", f"/v1/assertions/{first['id']}/supersede", {"value": "judge"})
    lines = api.get("/v1/events")["items"]
    assert [(line["position"], line["record"]) for line in lines] == [(1, 1), (2, 1), (3, 3)]
    assert lines[0]["recorded_at"] < lines[1]["recorded_at"] == lines[2]["recorded_at"]
    assert len({line["salt"] for line in lines}) == 3
    for line in lines:
        salted = bytes.fromhex(line["salt"]) + line["body"].encode()
        assert sha256(salted).hexdigest() == line["body_hash"]
    body = json.loads(lines[2]["body"])
    assert body["owner"] == {"user_id": "odo"}
    assert body["actor"]["request_id"] == reply.headers["x-request-id"]
    assert api.get("/v1/events", after=1, limit=1)["items"] == [lines[1]]


@pytest.mark.parametrize(
    "change",
    [
        "DELETE FROM events",
        "UPDATE events SET recorded_at = 1",
        "UPDATE events SET body = salt",
        "UPDATE events SET body = NULL",
        "UPDATE events SET body = NULL, salt = NULL, type = 'x'",
    ],
)
def test_the_database_refuses_to_change_the_log(api, change):
    api.believe("s", "p", "v")
    before = api.get("/v1/events")
    with pytest.raises(Exception, match=r"append.only|permission denied"):
        api.sql(change + " WHERE tenant_id = {tenant}")
    assert api.get("/v1/events") == before


def test_the_feed_follows_the_log_and_resumes(api):
    for value in "ab":
        api.believe("s", "p", value)
    headers = {"Authorization": f"Bearer {api.key}", "Last-Event-ID": "1"}
    with HTTP.stream("GET", f"{api.url}/v1/events/stream", headers=headers) as reply:
        lines = (json.loads(line[6:]) for line in reply.iter_lines() if line.startswith("data: "))
        received = [next(lines)]
        api.believe("s", "p", "c")
        received.append(next(lines))
    assert received == api.get("/v1/events", after=1)["items"]


def test_one_bad_command_among_fifty_that_share_a_commit_fails_alone(api):
    def send(number):
        good = {"subject": "s", "predicate": "p", "value": number}
        items = [good, good | {"derived_from": ["nothing"]}] if number == 25 else [good]
        return api.send("POST", "/v1/assertions/batch", {"items": items}).status_code

    with ThreadPoolExecutor(51) as pool:
        with head_held(api):
            statuses = [pool.submit(send, 0)]
            wait_until(lambda: api.ledger._writer.busy, "the first write")
            statuses += [pool.submit(send, number) for number in range(1, 51)]
            wait_for_queue(api, 50)
        assert [one.result() for one in statuses] == [201] * 25 + [422] + [201] * 25
    assert sorted(api.values("s")) == [n for n in range(51) if n != 25] and api.position == 50


def test_commands_in_one_commit_see_those_before_them(api):
    api.call("PUT", "/v1/predicates/on_call", {"cardinality": "one"})
    with ThreadPoolExecutor(4) as pool, head_held(api):
        pool.submit(api.believe, "other", "p", 0)
        wait_until(lambda: api.ledger._writer.busy, "the first write")
        for count, value in enumerate((True, False, True), 1):
            pool.submit(api.believe, "odo", "on_call", value)
            wait_for_queue(api, count)
    [current] = api.items("/v1/assertions", subject="odo")
    history = api.items(f"/v1/assertions/{current['id']}/history")
    assert current["value"] is True and len({line["record"] for line in history}) == 3


def test_a_caller_that_disconnects_while_it_waits_harms_nobody(api):
    body = json.dumps({"subject": "s", "predicate": "p", "value": "gone"})
    request = (
        f"POST /v1/assertions HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {api.key}\r\n"
        f"Content-Length: {len(body)}\r\n\r\n{body}"
    )
    with ThreadPoolExecutor(1) as pool, head_held(api):
        with socket.create_connection(("127.0.0.1", urlsplit(api.url).port)) as caller:
            caller.sendall(request.encode())
            wait_until(lambda: api.ledger._writer.busy, "the first write")
        other = pool.submit(api.believe, "s", "p", "stayed")
        wait_for_queue(api, 1)
    assert other.result()["position"] == 2 and api.values("s") == ["gone", "stayed"]


def test_two_tenants_that_interleave_on_a_pool_of_one_never_cross(new_database):
    with new_database() as place, Site(*place, pool_size=1) as site:
        pair = [site.tenant(), site.tenant()]

        def turn(number):
            tenant = pair[number % 2]
            tenant.believe("s", "p", f"{tenant.name} {number}")
            return {value.split()[0] for value in tenant.values("s")} == {tenant.name}

        with ThreadPoolExecutor(8) as pool:
            assert all(pool.map(turn, range(250)))
        assert [tenant.position for tenant in pair] == [125, 125]
