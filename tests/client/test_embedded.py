"""Opening, jobs and shutdown of a ledger in process, and what importing loads."""

import compileall
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import ledger
from ops.installation import wait_until

HEAVY = "{'litestar', 'granian', 'sqlalchemy', 'sqlite3', 'psycopg', 'numpy', 'pydantic'}"


def python(code, **env):
    done = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, env=os.environ | env
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip()


def test_importing_and_making_a_client_load_no_server_database_or_model():
    code = f"""
import sys, ledger
print([name for name in sys.modules if name.startswith(("ledger.", "httpx", "msgspec"))])
from ledger import *
Client("http://ledger.test"), categorize_memory_type("x")
print({HEAVY} & set(sys.modules))
"""
    assert python(code).split() == ["[]", "set()"]


def test_what_is_written_is_there_on_reopening(new_database, monkeypatch):
    with new_database() as (home, url):
        monkeypatch.setenv("LEDGER_HOME", str(home))
        threads = set(threading.enumerate())
        with ledger.open(url or home, user_scope="alice") as client:
            belief = client.assertions.create("user:alice", "role", "EM")
        assert {one for one in threading.enumerate() if not one.daemon} <= threads
        monkeypatch.setenv("LEDGER_DATABASE_URL", url or "")
        with ledger.open() as client, ledger.open(tenant_id="other") as other:
            assert client.assertions.list() == [belief] and other.assertions.list() == []


def test_memory_is_private_whatever_the_environment_says(monkeypatch, tmp_path):
    monkeypatch.setenv("LEDGER_DATABASE_URL", "postgresql://ledger.test/real")
    monkeypatch.setenv("LEDGER_HOME", str(tmp_path))
    monkeypatch.setenv("LEDGER_SIGNING_KEY_FILE", str(tmp_path / "key"))
    with ledger.open(":memory:") as one, ledger.open(":memory:") as other:
        one.memories.create("x")
        assert other.memories.list() == []
    assert list(tmp_path.iterdir()) == []


def test_jobs_run_behind_it():
    embedded = []

    def embed(texts):
        embedded.extend(texts)
        return [[1, 0]] * len(texts)

    with ledger.open(":memory:", embedder=embed, settings={"memory_importance": 0.25}) as client:
        assert client.memories.create("x").importance == 0.25
        client.audit.rebuild("beliefs")
        wait_until(lambda: client.audit.status().projections["beliefs"].state == "live", "rebuild")
        wait_until(lambda: "x" in embedded, "the vector")


def test_the_first_search_already_goes_by_meaning():
    def embed(texts):
        return [[1, 0] if "prawn" in text or "seafood" in text else [0, 1] for text in texts]

    with ledger.open(":memory:", embedder=embed, jobs=False) as client:
        prawns = client.memories.create("Cannot eat prawns")
        client.memories.create_many({"content": f"Keeps {n} bees"} for n in range(100))
        assert [hit.id for hit in client.recall("seafood")] == [prawns.id]


def test_without_its_model_it_searches_by_keyword(tmp_path):
    with ledger.open(":memory:", embedder=str(tmp_path)) as client:
        bees = client.memories.create("Keeps bees")
        assert [hit.id for hit in client.recall("bees")] == [bees.id]
        assert client.audit.status().embedder.state == "failed"


def test_one_left_open_serves_late_callers_and_leaves_nothing_at_exit(tmp_path):
    code = """
import atexit, threading, ledger
client = ledger.open(":memory:", embedder=lambda texts: [[1, len(one)] for one in texts])
def late():
    threading.main_thread().join()
    client.memories.create("from a thread")
threading.Thread(target=late).start()
atexit.register(lambda: print(len(client.memories.list())))
client.memories.create("from the program")
"""
    assert python(code, TMPDIR=str(tmp_path)) == "2"
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("location", "options", "field"),
    [
        ("http://ledger.test", {}, "location"),
        ("", {}, "location"),
        (__file__, {}, "location"),
        (":memory:", {"embeder": None}, "embeder"),
        (":memory:", {"embedder": 3}, "embedder"),
        (":memory:", {"settings": {"pool_size": 0}}, "pool_size"),
        (":memory:", {"settings": {"pool": 1}}, "pool"),
    ],
)
def test_a_bad_location_or_option_is_named(location, options, field):
    with pytest.raises(ledger.ValidationError) as raised:
        ledger.open(location, **options)
    assert raised.value.field == field


def test_the_names_load_where_only_byte_code_is_installed(tmp_path):
    package = shutil.copytree(Path(ledger.__file__).parent, tmp_path / "ledger")
    compileall.compile_dir(package, legacy=True, quiet=1)
    for source in list(package.rglob("*.py")):
        source.unlink()
    code = "import ledger; print(ledger.__file__, ledger.Client.__name__)"
    assert python(code, PYTHONPATH=str(tmp_path)) == f"{package / '__init__.pyc'} Client"


def test_a_write_keeps_a_receipt_only_where_a_retry_could_need_one(new_database):
    with new_database() as (home, url), ledger.open(url or home, embedder=None) as client:
        client.assertions.create("s", "p", "under a made-up key")
        client.assertions.create("s", "p", "under the caller's", idempotency_key="k")
        with client._channel._ledger.database.read() as connection:
            kept = connection.execute("SELECT position FROM receipts ORDER BY position")
    assert kept == ([(1,), (2,)] if url else [(2,)])
