"""On whose thread a write is committed."""

import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from ledger.service.beliefs import beliefs
from ledger.service.engine.use_cases import writes
from ledger.wire.beliefs import Assertion
from ops.installation import wait_until


def claim(value):
    return Assertion(subject="s", predicate="p", value=value)


def writing(value, meanwhile):
    @writes("tests.writing")
    def use_case(write):
        beliefs.create.function(write, claim(value))
        return meanwhile()

    return use_case


def on_a_thread(work):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(work).result()


def test_a_lone_write_commits_on_the_callers_thread(api):
    def lone():
        return api.ledger.run(api.caller, writing("v", threading.get_ident)), threading.get_ident()

    reply, caller = on_a_thread(lone)
    assert reply.value == caller and api.values("s") == ["v"]


def test_writes_that_come_meanwhile_follow_it(api):
    def let_others_queue():
        others.extend(pool.submit(api.believe, "s", "p", value) for value in "bc")
        wait_until(lambda: api.ledger._writer._waiting == 2, "the others to queue up")

    others = []
    with ThreadPoolExecutor(3) as pool:
        first = pool.submit(api.ledger.run, api.caller, writing("a", let_others_queue)).result()
    assert first.position == 1 and sorted(one.result()["position"] for one in others) == [2, 3]


def test_an_interrupted_write_is_undone_and_the_next_goes_through(api):
    def interrupt():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        on_a_thread(lambda: api.ledger.run(api.caller, writing("lost", interrupt)))
    api.believe("s", "p", "kept")
    assert api.values("s") == ["kept"] and api.position == 1


def test_a_signal_handler_may_write_while_the_main_thread_does(api):
    def handler(*_signal):
        api.ledger.run(api.caller, beliefs.create, claim("from the handler"))

    def signal_the_main_thread():
        signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)

    if threading.current_thread() is not threading.main_thread():
        pytest.skip("only the main thread can set a handler")
    before = signal.signal(signal.SIGUSR1, handler)
    try:
        api.ledger.run(api.caller, writing("first", signal_the_main_thread))
        wait_until(lambda: api.position == 2, "the handler's write")
    finally:
        signal.signal(signal.SIGUSR1, before)
    assert sorted(api.values("s")) == ["first", "from the handler"]
