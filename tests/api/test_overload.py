"""Too much work gets 503, and one tenant's work never shuts out another's."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from threading import Event
from urllib.parse import urlsplit

import pytest

from ledger.service.capabilities import CAPABILITIES
from ledger.service.engine.ledger import Ledger
from ledger.service.engine.task_threads import Tasks
from ledger.store.log import tenants
from ledger.store.running.fair_queue import FairQueue
from ledger.wire.errors import UnavailableError
from ops import postgres
from ops.installation import wait_until
from tests.support.site import Site

BELIEF = {"subject": "s", "predicate": "p", "value": "v"}


@contextmanager
def head_held(api):
    """As an import holds it, from a ledger of its own."""
    with Ledger(api.ledger.settings, CAPABILITIES) as other, other.database.write() as connection:
        tenants.lock(connection, [api.tenant_id])
        yield


@pytest.fixture
def on_postgres(postgres_url, tmp_path):
    with postgres.new_schema(postgres_url) as url, ExitStack() as stack:
        yield lambda **settings: stack.enter_context(Site(tmp_path, url, **settings))


def is_refusal(reply):
    return (reply.status_code, reply.headers.get("retry-after")) == (503, "1")


def test_a_tenant_whose_head_is_locked_holds_up_no_other(on_postgres):
    site = on_postgres(lock_timeout_seconds=80)
    importing, other = site.tenant(), site.tenant()
    importing.post("/v1/memories", {"content": "bees"})
    with ThreadPoolExecutor(40) as pool:
        with head_held(importing):
            waiting = [pool.submit(importing.believe, "s", "p", n) for n in range(10)]
            # More than there are threads for tasks, or connections.
            waiting += [pool.submit(importing.get, "/v1/checkpoint") for _ in range(20)]
            wait_until(lambda: site.ledger._tasks._queue.length >= 14, "tasks to queue up")
            assert [other.believe("s", "p", n)["position"] for n in range(5)] == [1, 2, 3, 4, 5]
            assert other.get("/v1/checkpoint") and other.with_key().values("s") == [*range(5)]
            assert importing.values("s") == [] and not any(one.done() for one in waiting)
        assert all(one.result() for one in waiting)
    assert sorted(importing.values("s")) == [*range(10)] and importing.differences() == []


def test_a_group_with_one_locked_tenant_commits_for_the_rest(on_postgres):
    site = on_postgres(lock_timeout_seconds=80)
    locked, free = site.tenant(), site.tenant()
    writer = site.ledger._writer
    gate, next_group = Event(), writer._next_group
    writer._next_group = lambda: gate.wait() and next_group()
    free.believe("s", "p", "the last before the gate")
    with ThreadPoolExecutor(2) as pool:
        with head_held(locked):
            held, passed = (pool.submit(api.believe, "s", "p", "v") for api in (locked, free))
            wait_until(lambda: writer._waiting == 2, "both to queue up")
            gate.set()
            assert passed.result()["position"] == 2 and not held.done()
        assert held.result()["position"] == 1


def test_writes_that_wait_past_the_lock_timeout_are_refused_and_not_written(new_database):
    with new_database() as place, Site(*place, lock_timeout_seconds=0.7) as site:
        api = site.tenant()
        with ThreadPoolExecutor(6) as pool, head_held(api):
            replies = list(pool.map(lambda _: api.send("POST", "/v1/assertions", BELIEF), range(6)))
        assert all(map(is_refusal, replies)) and api.position == 0
        api.post("/v1/assertions", BELIEF, 201)


def test_a_full_queue_refuses_the_busy_tenant_at_once_and_has_room_for_another(on_postgres):
    site = on_postgres(queue_size=8, lock_timeout_seconds=80)
    busy, quiet = site.tenant(), site.tenant()
    with ThreadPoolExecutor(5) as pool:
        with head_held(busy):
            accepted = [pool.submit(busy.believe, "s", "p", 0)]
            wait_until(lambda: site.ledger._writer._aside, "the first write to wait")
            accepted += [pool.submit(busy.believe, "s", "p", n) for n in range(1, 5)]
            wait_until(lambda: site.ledger._writer._waiting == 4, "the queue to fill")
            assert is_refusal(busy.send("POST", "/v1/assertions", BELIEF))
            quiet.post("/v1/assertions", BELIEF, 201)
        assert all(one.result() for one in accepted)
    assert sorted(busy.values("s")) == [*range(5)]


def test_a_statement_past_its_timeout_is_ended(on_postgres):
    api = on_postgres(statement_timeout_seconds=0.5).tenant()
    with pytest.raises(UnavailableError, match="statement timeout"):
        api.sql("SELECT pg_sleep(60)")
    api.post("/v1/assertions", BELIEF, 201)


def test_a_writer_that_freezes_loses_the_head(on_postgres):
    api = on_postgres(statement_timeout_seconds=0.5).tenant()
    with Ledger(api.ledger.settings, CAPABILITIES) as other:
        frozen = other.database.write_promptly()
        tenants.lock(frozen.__enter__(), [api.tenant_id])
        api.post("/v1/assertions", BELIEF, 201)
        with pytest.raises(UnavailableError):
            frozen.__exit__(None, None, None)


def test_large_bodies_share_a_bounded_room_and_small_ones_always_fit(tmp_path):
    limit = 400_000
    large = json.dumps(BELIEF).encode().ljust(limit)
    with Site(tmp_path, None, max_request_bytes=limit, max_pending_bytes=2 * limit) as site:
        api = site.tenant()
        head = (
            f"POST /v1/assertions HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {api.key}\r\n"
            f"Content-Length: {limit}\r\n\r\n"
        )
        traffic = site._server.target.state.traffic
        with ExitStack() as uploads:
            for _ in range(2):
                upload = socket.create_connection(("127.0.0.1", urlsplit(api.url).port))
                uploads.enter_context(upload).sendall(head.encode() + large[:-1])
            wait_until(lambda: traffic._room < limit / 2, "the uploads to arrive")
            assert is_refusal(api.send("POST", "/v1/assertions", large))
            api.post("/v1/assertions", BELIEF, 201)
        wait_until(lambda: traffic._room == 2 * limit, "the room to be given back")
        api.post("/v1/assertions", large, 200)


def test_waiting_reads_are_served_one_tenant_after_another():
    queue = FairQueue(8, "reads")
    for number in range(4):
        queue.put(1, (1, number))
    with pytest.raises(UnavailableError, match="too many reads"):
        queue.put(1, (1, 4))
    queue.put(2, (2, 0))
    served = [queue.take(queue.first()[0]) for _ in range(5)]
    assert served == [(1, 0), (2, 0), (1, 1), (1, 2), (1, 3)] and queue.first() is None


def test_tasks_are_bounded_and_those_accepted_are_finished_at_a_stop():
    tasks, gate = Tasks(pool_size=2, queue_size=6), Event()
    accepted = [tasks.submit(1, gate.wait) for _ in range(2)]
    wait_until(lambda: all(one.running() for one in accepted), "the tasks to start")
    accepted += [tasks.submit(1, gate.wait) for _ in range(3)]
    with pytest.raises(UnavailableError, match="too many"):
        tasks.submit(1, gate.wait)
    assert tasks.submit(2, lambda: "passed").result() == "passed"
    gate.set()
    tasks.close()
    assert all(one.done() for one in accepted)
