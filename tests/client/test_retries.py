"""Lost replies, refusals that pass, and replies that this client does not expect."""

import asyncio
import json
import random
import socket
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Lock, Thread

import httpx
import pytest

import ledger
from ops.postgres import free_port
from tests.support.api import HTTP

QUICK = {"max_retries": 40, "base_delay_ms": 1, "max_delay_ms": 4}
HEALTHY = httpx.Response(200, json={"status": "ok", "version": "1"})
FAULTS = ["none"] * 6 + ["lost request", "lost reply", "half a reply", "429", "503", "late 503"]


@contextmanager
def faulty_proxy(upstream):
    chance, lock, faults = random.Random(6), Lock(), Counter()

    class Handler(BaseHTTPRequestHandler):
        protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            with lock:
                fault = chance.choice(FAULTS)
                faults[fault] += 1
            status, content = 429 if fault == "429" else 503, b"<h1>Busy</h1>"
            if fault not in ("lost request", "429", "503"):
                reply = HTTP.post(upstream + self.path, content=body, headers=dict(self.headers))
                if fault != "late 503":
                    status, content = reply.status_code, reply.content
            self.close_connection = fault in ("lost request", "lost reply", "half a reply")
            if not fault.startswith("lost"):
                self.send_response_only(status)
                self.send_header("Content-Length", len(content))
                self.send_header("Retry-After", "0")
                self.end_headers()
                self.wfile.write(content[:20] if fault == "half a reply" else content)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as proxy:
        Thread(target=proxy.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{proxy.server_port}", faults
        finally:
            proxy.shutdown()


def test_a_thousand_writes_through_a_faulty_proxy_arrive_exactly_once(tenant):
    """Memories, since unlike beliefs nothing but the idempotency key merges their repeats."""

    async def write_async(url):
        async with ledger.AsyncClient(url, tenant.key, retry=QUICK) as client:

            async def some(numbers):
                return [await client.memories.create(str(n)) for n in numbers]

            parts = await asyncio.gather(*(some(range(500 + n, 1000, 4)) for n in range(4)))
        return [one for part in parts for one in part]

    with faulty_proxy(tenant.url) as (url, faults):
        with ledger.Client(url, tenant.key, retry=QUICK) as client, ThreadPoolExecutor(4) as pool:
            written = list(pool.map(client.memories.create, map(str, range(500))))
        written += asyncio.run(write_async(url))

    stored = tenant.items("/v1/memories", limit=1000)
    assert sorted(int(one["content"]) for one in stored) == list(range(1000))
    assert {one["id"]: one["content"] for one in stored} == {one.id: one.content for one in written}
    assert tenant.position == 1000
    assert min(faults[fault] for fault in FAULTS) > 100


@pytest.fixture
def scripted(monkeypatch):
    """A client whose endpoint gives these replies in turn. Its pauses are noted, not slept."""

    def make(*replies, **options):
        seen, pauses, left = [], [], list(replies)

        def answer(request):
            seen.append(request)
            return left.pop(0) if len(left) > 1 else left[0]

        clock = type("Clock", (), {"sleep": staticmethod(pauses.append)})
        monkeypatch.setattr("ledger.client.channels.time", clock)
        transport = httpx.MockTransport(answer)
        return ledger.Client("http://ledger.test", transport=transport, **options), seen, pauses

    return make


def test_delays_double_with_jitter_up_to_the_most(scripted):
    retry = ledger.Retry(max_retries=5, base_delay_ms=1000, max_delay_ms=4000)
    client, seen, pauses = scripted(httpx.Response(500), retry=retry)
    with pytest.raises(ledger.ServerError) as raised:
        client.memories.create("x")
    assert raised.value.retryable and len(seen) == 6
    assert len({request.headers["idempotency-key"] for request in seen}) == 1
    assert all(m / 2 <= pause <= m for pause, m in zip(pauses, [1, 2, 4, 4, 4], strict=True))
    assert len(set(pauses)) == 5


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_honoured(scripted, as_date):
    asked = formatdate(time.time() + 31, usegmt=True) if as_date else "30"
    client, _, pauses = scripted(httpx.Response(429, headers={"Retry-After": asked}), HEALTHY)
    assert client.health().status == "ok"
    assert len(pauses) == 1 and 25 < pauses[0] < 32


def test_a_long_retry_after_is_left_to_the_caller(scripted):
    client, seen, _ = scripted(httpx.Response(429, headers={"Retry-After": "3600"}))
    with pytest.raises(ledger.RateLimitError) as raised:
        client.health()
    assert (raised.value.retry_after, len(seen)) == (3600, 1)


@pytest.mark.parametrize("status", [301, 400, 401, 403, 404, 405, 409, 410, 422])
def test_other_refusals_are_not_retried(scripted, status):
    client, seen, _ = scripted(httpx.Response(status, content=b"\xff"))
    with pytest.raises(ledger.LedgerError) as raised:
        client.health()
    assert (raised.value.status, raised.value.retryable, len(seen)) == (status, False, 1)


def test_no_server_and_a_silent_one_are_told_apart():
    once = {"retry": {"max_retries": 0}, "timeout_ms": 50}
    with pytest.raises(ledger.NetworkError) as raised:
        ledger.Client(f"http://127.0.0.1:{free_port()}", **once | {"timeout_ms": 9000}).health()
    assert (type(raised.value), raised.value.status) == (ledger.NetworkError, 0)
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(ledger.TimeoutError) as e:
        ledger.Client(f"http://127.0.0.1:{silent.getsockname()[1]}", **once).health()
    assert isinstance(e.value, TimeoutError) and e.value.retryable and "no reply" in str(e.value)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"value": float("nan")}, "value: must be a finite"),
        ({"value": {"a": [float("inf")]}}, r"value.a\[0\]: must be a finite"),
        ({"confidence": float("nan")}, "confidence"),
        ({"confidnce": 0.5}, "confidnce: unknown field; the fields are: .*confidence"),
        ({"valid_from": "2026-01-02T03:04:05"}, "valid_from: a time needs an offset"),
        ({"value": {1: 2}}, "a key must be a string"),
        ({"value": object()}, "is not JSON"),
        ({"value": "\ud83d"}, "lone surrogate"),
        ({"subject": None}, "subject"),
        ({"tags": "abc"}, "tags"),
        ({"idempotency_key": "a\nb"}, "idempotency_key"),
    ],
)
def test_bad_input_is_refused_before_anything_is_sent(scripted, fields, message):
    client, seen, _ = scripted(HEALTHY)
    fact = {"subject": "s", "predicate": "p", "value": 1} | fields
    with pytest.raises(ledger.ValidationError, match=message):
        client.assertions.create(**fact)
    with pytest.raises(ledger.ValidationError, match=r"items\[0\]|field contains"):
        client.assertions.create_many([fact])
    assert seen == []


def test_a_missing_filter_never_means_every_row(scripted):
    client, seen, _ = scripted(HEALTHY)
    for attempt in (
        lambda: client.assertions.query(None),
        lambda: client.assertions.query(""),
        lambda: client.assertions.list(subjct="s"),
        lambda: client.assertions.query(subjct="s"),
        lambda: client.assertions.get(""),
    ):
        with pytest.raises(ledger.ValidationError):
            attempt()
    assert seen == []


def test_options_reach_the_request(scripted):
    options = {"token": "a.b.c\n", "tenant_id": "t", "agent_scope": "é", "headers": {"X-A": "1"}}
    client, seen, _ = scripted(HEALTHY, timeout=2, **options)
    client.health()
    sent = [seen[0].headers[name] for name in ("authorization", "ledger-agent", "x-a")]
    assert sent == ["Bearer a.b.c", "%C3%A9", "1"]
    assert seen[0].extensions["timeout"]["read"] == 2 and "a.b.c" not in repr(client)


@pytest.mark.parametrize(
    ("field", "options"),
    [
        ("endpoint", {"endpoint": "localhost:8420"}),
        ("endpoint", {"endpoint": None}),
        ("api_key", {"api_key": "a\nb"}),
        ("token", {"api_key": "a", "token": "b"}),
        ("retry", {"retry": {"maxRetries": 1}}),
        ("timeout", {"timeout": 0}),
        ("headers", {"headers": {"ledger-user": "bob"}}),
    ],
)
def test_a_bad_option_is_named(field, options):
    with pytest.raises(ledger.ValidationError) as raised:
        ledger.Client(**{"endpoint": "http://ledger.test"} | options)
    assert raised.value.field == field


def test_a_newer_servers_fields_and_values_do_not_break_it(scripted, tenant):
    belief = tenant.believe("s", "p", [1], tags=["t"]) | {"status": "disputed", "novel": 1}
    agent = tenant.post("/v1/agents", {"name": "A"})
    agent["memory_policy"] |= {"on_conflict": "vote", "novel": 1}
    page = {"items": [belief], "next_cursor": None}
    client, _, _ = scripted(httpx.Response(200, json=page), httpx.Response(200, json=agent))
    (read,) = client.assertions.list()
    assert (read.status, read.value, read.tags) == ("disputed", [1], ("t",))
    assert read.recorded_at.year > 2000 and read.written_by.key_id
    assert client.agents.get("a").memory_policy.on_conflict == "vote"


@pytest.mark.parametrize("body", ["<html>", json.dumps({"hello": 1}), "[]", "null"])
def test_another_services_reply_is_an_error(scripted, body):
    with pytest.raises(ledger.ServerError, match="not a ledger's"):
        scripted(httpx.Response(200, text=body))[0].assertions.list()


def test_a_record_as_a_dict_is_what_the_server_sent(remote, tenant):
    sent = tenant.believe("s", "p", {"n": 10**30}, tags=["t"])
    assert ledger.to_dict(remote.assertions.get(sent["id"])) == sent


def test_the_credential_decides_tenant_role_and_agent(tenant, server):
    with pytest.raises(ledger.AuthenticationError):
        ledger.Client(tenant.url, "wrong").assertions.list()
    with pytest.raises(ledger.ForbiddenError):
        ledger.Client(tenant.url, tenant.with_key("reader").key).memories.create("x")
    key = tenant.with_key(agent_id="coach").key
    with ledger.Client(f"{tenant.url}/v1/", key, tenant_id=server.tenant().name) as client:
        assert client.memory.store("s", "p", 1).agent_id == "coach"
    assert tenant.values("s") == [1]
