"""An embedded ledger in a program that forks, as gunicorn, Celery and multiprocessing do."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

from ops import postgres

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork here")

PRELUDE = """
import gc, multiprocessing, os, signal, sys, threading, time
import ledger
place, forking = sys.argv[1], multiprocessing.get_context("fork")

def write(client, value):
    client.assertions.create(subject=value, predicate="saw", value=value)

def has(client, value):
    return len(list(client.assertions.query(subject=value))) == 1

def in_thread(work):
    threading.Thread(target=work, daemon=True).start()

def refusal(call):
    try:
        call()
    except ledger.LedgerError as error:
        return str(error)

def stay_in_a_write(client):
    entered, leave, left = threading.Event(), threading.Event(), threading.Event()
    def work():
        with client._channel._ledger.database.write() as connection:
            connection.execute("CREATE TABLE mine AS SELECT 1 AS one")
            connection.execute("UPDATE tenants SET name = name")
            entered.set()
            leave.wait()
        left.set()
    in_thread(work)
    entered.wait()
    return leave, left
"""


def run(code, place, exits=0):
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", PRELUDE + code, str(place)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, start_new_session=True, **pipes) as program:
        try:
            output, errors = program.communicate(timeout=90)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(program.pid, signal.SIGKILL)
    assert (program.returncode, errors) == (exits, "")
    return output.split()


@pytest.fixture
def place(installation):
    return installation.database_url or installation.home


def test_what_children_write_survives_the_close_of_a_busy_parent(place):
    code = """
parent, stop, written = ledger.open(place), threading.Event(), []
def keep_writing():
    while not stop.is_set():
        write(parent, value := f"parent{len(written)}")
        written.append(value)
(busy := threading.Thread(target=keep_writing)).start()
opened, closed = forking.Barrier(3), forking.Event()

def child(name):
    own = ledger.open(place)
    write(own, f"{name}-before")
    opened.wait(60), closed.wait(60)
    write(own, f"{name}-after")  # It ends with os._exit, and never closes.

children = [forking.Process(target=child, args=[name]) for name in "ab"]
[one.start() for one in children]
opened.wait(60), stop.set(), busy.join(), parent.close(), closed.set()
[one.join() for one in children]
with ledger.open(place) as again:
    values = [*written, "a-before", "a-after", "b-before", "b-after"]
    print(*[value for value in values if not has(again, value)])
"""
    assert run(code, place) == []


def test_an_inherited_handle_refuses_and_leaves_a_write_of_the_parent_alone(place):
    code = """
from ledger.store.db import forks
forks.WAIT_SECONDS = 0.2
parent = ledger.open(place, jobs=False)
leave, left = stay_in_a_write(parent)
if os.fork() == 0:
    for call in (parent.ready, parent.health, lambda: write(parent, "x")):
        assert "open it in the child" in refusal(call)
    if "://" not in place:
        assert "when this process was forked" in refusal(lambda: ledger.open(place))
    parent.close()
    del parent
    gc.collect()
    sys.exit()
assert os.wait()[1] == 0
leave.set(), left.wait(60), write(parent, "later"), parent.close()
with ledger.open(place) as again, again._channel._ledger.database.read() as connection:
    print(has(again, "later"), len(connection.execute("SELECT one FROM mine")))
"""
    assert run(code, place) == ["True", "1"]


def test_a_child_does_not_keep_the_locks_of_a_parent_that_was_killed(postgres_url):
    code = """
stay_in_a_write(ledger.open(place, jobs=False))
if os.fork():
    os.kill(os.getpid(), signal.SIGKILL)
with ledger.open(place, retry={"max_retries": 0}) as own:
    write(own, "orphan")
    print(has(own, "orphan"))
"""
    with postgres.new_schema(postgres_url) as url:
        assert run(code, url, exits=-signal.SIGKILL) == ["True"]


def test_a_child_can_stem_words_while_a_thread_of_the_parent_does():
    code = """
from ledger.recall.words import term_of
def keep_stemming():
    while True:
        term_of.__wrapped__("generalizations")
in_thread(keep_stemming)
for _ in range(10):
    time.sleep(0.001)
    if os.fork() == 0:
        signal.alarm(20), term_of("forking"), os._exit(0)
    assert os.wait()[1] == 0
"""
    run(code, "")


def test_a_child_can_load_the_model_that_the_parent_was_loading(tmp_path):
    (tmp_path / "slow_runtime.py").write_text(
        "import __main__, time\n__main__.importing.set()\ntime.sleep(0.5)\n"
    )
    code = """
from ledger.recall import embedders
sys.path.append(place)
importing = threading.Event()
def load(settings):
    import slow_runtime
    return lambda texts: [[1.0, 0.0] for _ in texts]
embedders.load = load
parent = ledger.open(place, embedder="a-model")
parent.memories.store("tea", user_id="ann")
assert importing.wait(60)
if os.fork() == 0:
    signal.alarm(25)
    with ledger.open(place, embedder="a-model") as own:
        print(len(own.recall("tea", user_id="ann")), flush=True)
    os._exit(0)
assert os.wait()[1] == 0
"""
    assert run(code, tmp_path) == ["1"]
