"""A real server as an operator sees it: stopping, metrics and the log."""

import json
import re
import shutil
import signal
import socket
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from prometheus_client.parser import text_string_to_metric_families

from ops.installation import Installation, wait_until
from tests.support.api import HTTP, Api
from tests.support.site import Site

TOKEN = "a-token-for-prometheus"
PROMETHEUS = Path(__file__).parents[2] / "ops/prometheus"


def samples(url):
    """Each scrape has a new connection, which may reach any worker."""
    text = Api(url, TOKEN, {"Connection": "close"}).send("GET", "/metrics").raise_for_status().text
    return [one for family in text_string_to_metric_families(text) for one in family.samples]


def total(found, name, **labels):
    return sum(s.value for s in found if s.name == name and labels.items() <= s.labels.items())


def records(server):
    lines = [line for line in server.output.splitlines() if not line.startswith("Serving at")]
    return [json.loads(line) for line in lines]


def test_a_stop_ends_open_streams_and_finishes_the_writes_it_accepted(tmp_path):
    installation = Installation(tmp_path, None)
    key = installation.key()
    with installation.serving() as server:
        headers = {"Authorization": f"Bearer {key}"}
        with (
            HTTP.stream("GET", f"{server.url}/v1/events/stream", headers=headers) as feed,
            closing(sqlite3.connect(tmp_path / "ledger.db", 60, isolation_level=None)) as other,
            socket.create_connection(("127.0.0.1", urlsplit(server.url).port)) as caller,
        ):
            other.execute("BEGIN IMMEDIATE")
            body = json.dumps({"subject": "s", "predicate": "p", "value": "accepted"})
            caller.sendall(
                f"POST /v1/assertions HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {key}\r\n"
                f"Expect: 100-continue\r\nContent-Length: {len(body)}\r\n\r\n".encode()
            )
            assert b"100 Continue" in caller.recv(1000)
            caller.sendall(body.encode())
            server.process.terminate()
            assert feed.status_code == 200
            feed.read()  # It raises unless the stream ends cleanly.
            other.rollback()
            assert caller.recv(1000).startswith(b"HTTP/1.1 201")
        assert server.process.wait(60) == 0
    assert [one for one in records(server) if one["event"] != "request"] == []
    assert "accepted" in installation.run("export").stdout


def test_a_server_that_is_told_many_times_at_once_to_stop_does_stop(tmp_path):
    with Installation(tmp_path, None).serving() as server:
        for _ in range(10_000):
            server.process.terminate()
        assert server.process.wait(30) in (0, -signal.SIGTERM)


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    installation = Installation(tmp_path_factory.mktemp("watched"), None)
    installation.env |= {"LEDGER_METRICS_TOKEN": TOKEN, "LEDGER_LOG_REQUESTS": "all"}
    key = installation.key("--role", "admin", "--tenant", "marmalade")
    with installation.serving("--workers", "2") as server:
        yield installation, server, Api(server.url, key, {"Connection": "close"})


def test_any_worker_gives_the_counts_of_all(watched):
    _installation, server, api = watched
    route = dict(method="POST", route="/v1/signals", status="201")
    for _ in range(60):
        api.post("/v1/signals", {"user_id": "u", "type": "concern", "content": "late"})
    for _ in range(10):
        found = samples(server.url)
        assert total(found, "ledger_request_seconds_count", **route) == 60
    assert total(found, "ledger_events") == api.position and total(found, "ledger_database_up") == 1
    wait_until(lambda: not total(samples(server.url), "ledger_projection_lag_events"), "no lag")


def test_the_alerts_use_metrics_that_exist_and_each_is_in_the_runbook(watched):
    _installation, server, api = watched
    api.call("PUT", "/v1/subscriptions/warehouse", {})
    rules, runbook = (PROMETHEUS / "alerts.yml").read_text(), PROMETHEUS.parent / "runbook.md"
    assert set(re.findall(r"ledger_\w+", rules)) <= {one.name for one in samples(server.url)}
    assert re.findall(r"alert: (\w+)", rules) == re.findall(r"`(Ledger\w+)`", runbook.read_text())


@pytest.mark.skipif(not shutil.which("promtool"), reason="needs Prometheus's promtool")
def test_each_alert_fires_on_its_fault_and_none_when_all_is_well():
    subprocess.run(["promtool", "test", "rules", PROMETHEUS / "alerts_test.yml"], check=True)


def test_metrics_need_their_own_token_and_are_off_without_one(watched, tmp_path):
    _installation, server, api = watched
    assert api.send("GET", "/metrics").status_code == 401
    assert HTTP.get(f"{server.url}/metrics").status_code == 401
    with Site(tmp_path, None) as site:
        assert "LEDGER_METRICS_TOKEN" in site.tenant().get("/metrics", 404)["detail"]


def test_metrics_and_logs_have_request_ids_but_no_key_name_or_text(watched):
    _installation, server, api = watched
    word = "marmalade"
    scoped = api.scoped(user=word)
    made = scoped.send("POST", "/v1/assertions", dict(subject=word, predicate=word, value=word))
    scoped.get("/v1/assertions", subject=word)
    api.call("PUT", f"/v1/predicates/{word}", {"cardinality": "one"})
    api.post("/v1/assertions", {word: word}, 422)
    api.get(f"/{word}", 404)
    api.send(word.upper(), "/v1/assertions")
    api.send("POST", "/mcp", json={"method": word})
    api.send("GET", f"/schema/{word}")
    shown = (server.output + Api(server.url, TOKEN).send("GET", "/metrics").text).lower()
    assert word not in shown and api.key.lower() not in shown and TOKEN not in shown
    [line] = [r for r in records(server) if r.get("request_id") == made.headers["x-request-id"]]
    assert (line["method"], line["route"], line["status"]) == ("POST", "/v1/assertions", 201)


def test_a_failure_is_counted_and_logged_by_its_request_id(watched):
    installation, server, api = watched
    with closing(sqlite3.connect(installation.home / "ledger.db", 60)) as database:
        database.execute(
            "CREATE TRIGGER t BEFORE INSERT ON memories BEGIN SELECT RAISE(ABORT, 'quince'); END"
        )
    memory = {"user_id": "u", "content": "quince"}
    request_id = api.post("/v1/memories", memory, 500)["request_id"]
    failed, request = [r for r in records(server) if r.get("request_id") == request_id]
    assert failed["error"] == "IntegrityError" and request["status"] == 500
    assert "quince" not in server.output
    assert total(samples(server.url), "ledger_failures_total", source="request") == 1
