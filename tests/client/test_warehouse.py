"""The warehouse example, as a process that is killed and run again."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from ops.installation import wait_until

EXAMPLE = Path(__file__).parents[2] / "examples/warehouse.py"
# Runs the example, and kills it as SQLite begins the nth statement that starts with a word.
KILLED = """
import os, runpy, signal, sqlite3, sys
word, left = sys.argv.pop(), int(sys.argv.pop())
def count(statement):
    global left
    left -= statement.startswith(word)
    if left == 0:
        os.kill(os.getpid(), signal.SIGKILL)
def connect(path, connect=sqlite3.connect):
    db = connect(path)
    db.set_trace_callback(count)
    return db
sqlite3.connect = connect
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


class Warehouse:
    def __init__(self, tenant, file):
        self.file = file
        key = tenant.with_key("auditor").key
        self.env = os.environ | {"LEDGER_URL": tenant.url, "LEDGER_API_KEY": key}

    def run(self):
        subprocess.run([sys.executable, EXAMPLE, self.file], env=self.env, check=True)

    def run_until_killed(self, nth, word):
        command = [sys.executable, "-c", KILLED, EXAMPLE, self.file, str(nth), word]
        assert subprocess.run(command, env=self.env).returncode == -signal.SIGKILL

    def rows(self):
        with closing(sqlite3.connect(self.file)) as db:
            return sorted(db.execute("SELECT id, user_id, value, status, confidence FROM beliefs"))


@pytest.fixture
def warehouse(tenant, tmp_path):
    return Warehouse(tenant, tmp_path / "warehouse.db")


def rows_of(client, ids):
    beliefs = map(client.assertions.get, ids)
    return sorted((b.id, b.user_id, json.dumps(b.value), b.status, b.confidence) for b in beliefs)


def test_it_resumes_after_a_kill_and_loses_an_erased_user_after_a_kill_in_mid_erasure(
    remote, warehouse
):
    ids = {"ines": [], "odo": []}
    for number in range(5):
        for user, own in ids.items():
            own.append(remote.assertions.create(f"user:{user}", f"p{number}", number).id)
    for user, own in ids.items():
        own.append(remote.assertions.supersede(own[0], "newer").id)
        remote.assertions.create(f"user:{user}", "p1", 1, confidence=1.0)
        remote.assertions.retract(own[2])

    warehouse.run_until_killed(7, "COMMIT")
    assert len(warehouse.rows()) == 6
    warehouse.run()
    assert warehouse.rows() == (everyone := rows_of(remote, ids["ines"] + ids["odo"]))

    # The warehouse never sees this change: it is erased before it is read.
    remote.assertions.retract(ids["ines"][3])
    erasure = remote.audit.erase(user_id="ines")
    assert erasure.subscriptions_behind == ["warehouse"]
    warehouse.run_until_killed(3, "DELETE")
    assert warehouse.rows() == everyone
    assert [found.pending_erasures for found in remote.subscriptions.list()] == [1]

    warehouse.run()
    assert warehouse.rows() == rows_of(remote, ids["odo"])
    assert remote.subscriptions.list(behind=erasure.position) == []

    warehouse.file.unlink()
    warehouse.run()
    assert warehouse.rows() == rows_of(remote, ids["odo"])


def test_it_can_keep_running(remote, warehouse):
    def position():
        return [found.position for found in remote.subscriptions.list()]

    command = [sys.executable, EXAMPLE, warehouse.file, "--follow"]
    with subprocess.Popen(command, env=warehouse.env) as process:
        try:
            wait_until(lambda: position() == [0], "the subscription to begin")
            belief = remote.assertions.create("user:odo", "role", "clerk")
            remote.memories.create("An event that the filter leaves out.")
            wait_until(lambda: position() == [2], "the subscription to catch up")
        finally:
            process.kill()
    assert warehouse.rows() == rows_of(remote, [belief.id])
