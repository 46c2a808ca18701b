"""Turns that the ledger cannot take at once wait on disk, and arrive once and in order."""

import asyncio
import os
import stat
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import httpx
import pytest

import ledger
from ledger.client import outbox, outbox_folder
from ledger.client.deliveries import WaitingItem
from ledger.client.user_memory import UserMemory
from ledger.openai_agents import LedgerMemory
from ops.installation import wait_until

CARD = "4111 1111 1111 1111"


class Way(httpx.MockTransport):
    """The way to a real server. `fault` is given each request, and a function that sends it on."""

    def __init__(self, tenant):
        super().__init__(lambda request: self.fault(request, lambda: self._forward(request)))
        self.tenant, self.fault, self.clients = tenant, up, []
        self._real = httpx.HTTPTransport()

    def client(self, key=None):
        options = {"transport": self, "retry": {"max_retries": 0}}
        self.clients.append(ledger.Client(self.tenant.url, key or self.tenant.key, **options))
        return self.clients[-1]

    def memory(self, user="maya", key=None, strict=False):
        """With a client of its own, as after a restart."""
        return UserMemory(self.client(key), user, 2000, 60, strict)

    def _forward(self, request):
        reply = self._real.handle_request(request)
        return httpx.Response(reply.status_code, headers=reply.headers, content=reply.read())


def up(_request, forward):
    return forward()


def down(_request, _forward):
    raise httpx.ConnectError("refused")


def busy(request, forward):
    return forward() if request.method == "GET" else httpx.Response(503)


def loses_replies(_request, forward):
    forward()
    raise httpx.ReadTimeout("late")


@pytest.fixture
def way(api, tmp_path, monkeypatch):
    monkeypatch.setenv("LEDGER_HOME", str(tmp_path))
    monkeypatch.setattr(outbox, "FIRST_PAUSE_SECONDS", 3600)
    way = Way(api)
    yield way
    for client in way.clients:
        client.close()
    way._real.close()


def say(memory, text, thread="t"):
    turn = {"role": "user", "content": text}
    message_id = os.urandom(8).hex()
    asyncio.run(memory.add([{**turn, "id": message_id}], thread, [WaitingItem(turn, message_id)]))


def stored(way, user="maya", thread="t"):
    return [turn.content for turn in way.client().messages(thread, user_id=user)]


def history(memory, limit=None):
    return [item["content"] for item in asyncio.run(memory.history("t", limit))]


def files(home):
    return sorted(home.glob("outbox/*/*"))


@pytest.mark.parametrize("fault", [down, busy, loses_replies])
def test_turns_and_items_arrive_once_in_order_and_at_their_time(way, tmp_path, fault):
    say(way.memory(), "Hello")
    way.fault = fault
    for text in f"My card is {CARD}", "yes", "yes":
        say(way.memory(), text)
    ended = datetime.now(UTC)
    way.fault = up
    say(way.memory(), "Back")
    turns = way.client().messages("t", user_id="maya")
    said = [turn.content for turn in turns]
    assert said[:1] + said[2:] == ["Hello", "yes", "yes", "Back"]
    assert [turn.occurred_at < ended for turn in turns] == [True] * 4 + [False]
    items = way.client().assertions.query("agent_session:t", user_id="maya")
    assert [item.derived_from for item in reversed(items)] == [(turn.id,) for turn in turns]
    assert files(tmp_path) == []


def test_what_waits_is_private_masked_and_for_one_credential(way, api, tmp_path):
    way.fault = down
    say(way.memory(), f"My card is {CARD}")
    [file] = files(tmp_path)
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (file, *file.parents[:2])]
    assert modes == [0o600, 0o700, 0o700]
    written = f"{file} {file.read_text()}"
    assert "My card is" in written and CARD not in written and api.key[-48:] not in written
    way.fault = up
    asyncio.run(way.memory(key=api.site.tenant().key).flush())
    assert files(tmp_path) == [file]


def test_a_restarted_agent_sends_every_users_turns_in_the_background(way, monkeypatch):
    way.fault = down
    for user in "maya", "tom":
        say(way.memory(user), f"I am {user}")
    for client in way.clients:
        client.close()
    monkeypatch.setattr(outbox, "FIRST_PAUSE_SECONDS", 0.01)
    way.fault = up
    way.memory("ines")
    wait_until(lambda: stored(way) + stored(way, "tom") == ["I am maya", "I am tom"], "the turns")


def test_several_senders_at_once_keep_the_order(way):
    way.fault, said = down, [f"Turn {number}" for number in range(6)]
    for text in said:
        say(way.memory(), text)
    way.fault = up
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda memory: asyncio.run(memory.flush()), [way.memory() for _ in "abc"]))
    assert stored(way) == history(way.memory()) == said


def test_an_openai_session_keeps_its_items_through_an_outage(way):
    def session():
        return LedgerMemory(way.client(), user_id="maya", timeout=60).session("t")

    items = [
        {"role": "user", "content": "Is it wet?"},
        {"type": "function_call", "call_id": "c", "name": "weather", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "c", "output": "drizzle \0" * 9000},
        {"role": "assistant", "content": "It is"},
    ]
    way.fault = down
    asyncio.run(session().add_items(items))
    assert asyncio.run(session().get_items())[1:] == items
    with pytest.raises(ledger.NetworkError):
        asyncio.run(session().clear_session())
    way.fault = up
    assert asyncio.run(session().pop_item()) == items[-1]
    assert asyncio.run(session().get_items()) == items[:-1] and stored(way) == ["Is it wet?"]


def test_an_embedded_ledger_takes_what_waited_when_it_is_next_opened(tmp_path, monkeypatch):
    async def is_busy(_channel, _request):
        return ledger.UnavailableError("busy")

    options = {"jobs": False, "retry": {"max_retries": 0}}
    with monkeypatch.context() as patch, ledger.open(tmp_path, **options) as client:
        patch.setattr(outbox, "FIRST_PAUSE_SECONDS", 3600)
        patch.setattr("ledger.client.embedded.EmbeddedChannel.send_async", is_busy)
        for user in "maya", "tom":
            say(UserMemory(client, user, 2000, 60, False), "Waited")
    assert len(files(tmp_path)) == 2
    with ledger.open(tmp_path, **options) as client:
        client.audit.erase(user_id="tom")
        histories = [history(UserMemory(client, user, 2000, 60, True)) for user in ("maya", "tom")]
    assert histories == [["Waited"], []]


def test_the_prompt_says_what_it_lacks(way):
    memory = way.memory()
    say(memory, "I keep bees")
    way.fault = down
    say(memory, "I play cello")
    assert "unavailable" in asyncio.run(memory.context("Hi", [])).relevant
    notice, *items = history(memory)
    assert "unavailable" in notice and items == ["I play cello"]
    way.fault = busy
    context = asyncio.run(memory.context("bees", [])).relevant
    assert "I keep bees" in context and "may be missing" in context
    assert history(memory) == ["I keep bees", "I play cello"]
    assert history(memory, 1) == ["I play cello"]
    way.fault = up
    context = asyncio.run(memory.context("cello", [])).relevant
    assert "I play cello" in context and "missing" not in context


@pytest.mark.parametrize("hours_ahead", [0, 3, -3])
@pytest.mark.parametrize("thread", [None, "t"])
def test_what_waits_goes_with_an_erasure_and_what_follows_stays(
    way, api, tmp_path, monkeypatch, thread, hours_ahead
):
    true_time = api.ledger.clock

    def now():
        return true_time() - hours_ahead * 3600 * 10**6

    monkeypatch.setattr("ledger.client.deliveries._now", now)
    way.fault = down
    for user, chat in ("maya", "t"), ("maya", "other"), ("tom", "t"):
        say(way.memory(user), "Before", chat)
    asyncio.run(way.memory().add([], "t", [WaitingItem({"content": "A tool's result"})]))
    api.post("/v1/erasures", {"user_id": "maya", "thread": thread})
    # Clocks that differ are compared no closer than a reply takes, so a minute passes.
    monkeypatch.setattr("ledger.client.deliveries._now", lambda: now() + 60 * 10**6)
    monkeypatch.setattr(api.ledger, "clock", lambda: true_time() + 60 * 10**6)
    say(way.memory(), "After")
    way.fault = up
    for user in "maya", "tom":
        asyncio.run(way.memory(user).flush())
    assert stored(way) == history(way.memory()) == ["After"]
    assert stored(way, thread="other") == (["Before"] if thread else [])
    assert stored(way, "tom") == ["Before"] and files(tmp_path) == []
    [turn] = way.client().messages("t", user_id="maya")
    assert abs(turn.occurred_at.micros - api.ledger.clock()) < 600 * 10**6


@pytest.mark.parametrize("thread", [None, "t"])
def test_erased_items_leave_the_history_while_writes_still_wait(way, api, thread):
    way.fault = busy
    for chat in "other", "t":
        say(way.memory(), "Before", chat)
    assert history(way.memory()) == ["Before"]
    api.post("/v1/erasures", {"user_id": "maya", "thread": thread})
    assert history(way.memory()) == []


def test_input_that_is_blocked_while_it_waits_is_no_turn(way):
    memory, turn = way.memory(), {"role": "user", "content": "Blocked"}
    way.fault = down
    asyncio.run(memory.add([{**turn, "id": "m"}], "t", [WaitingItem(turn, "m")]))
    asyncio.run(memory.block({"m": turn}, "t"))
    way.fault = up
    assert history(memory) == ["Blocked"] and stored(way) == []


def test_a_refused_damaged_or_failing_turn_does_not_block_the_rest(
    way, tmp_path, monkeypatch, caplog
):
    way.fault = down
    for text in "Damaged", "Refused", "Failing", "Fine":
        say(way.memory(), text)
    files(tmp_path)[0].write_text("{")

    def picky(request, forward):
        for word, status in (b"Refused", 422), (b"Failing", 500):
            if word in request.content:
                return httpx.Response(status)
        return forward()

    way.fault = picky
    with pytest.raises(ledger.ServerError):
        asyncio.run(way.memory().flush())
    assert stored(way) == [] and caplog.text.count("is set aside") == 2
    monkeypatch.setattr(outbox, "FAILING_SECONDS", -1)
    asyncio.run(way.memory().flush())
    way.fault = up
    asyncio.run(way.memory().flush())
    assert stored(way) == ["Fine", "Failing"]
    assert [file.suffix for file in files(tmp_path)] == [".refused"] * 2


def test_a_turn_that_nothing_keeps_is_an_error(way, tmp_path, monkeypatch):
    with pytest.raises(ledger.AuthenticationError):
        say(way.memory(key="wrong"), "Unknown")
    way.fault = down
    with pytest.raises(ledger.NetworkError):
        say(way.memory(strict=True), "Strict")
    monkeypatch.setattr(outbox_folder, "MOST_FILES", 1)
    say(way.memory(), "Kept")
    with pytest.raises(ledger.NetworkError, match="the outbox is full"):
        say(way.memory(), "Too many")
    way.fault = up
    say(way.memory(), "Sent at once")
    assert files(tmp_path) == []
    (tmp_path / "file").touch()
    monkeypatch.setenv("LEDGER_HOME", str(tmp_path / "file"))
    say(way.memory(), "Needs no disk")
    assert stored(way) == ["Kept", "Sent at once", "Needs no disk"]
    way.fault = down
    with pytest.raises(ledger.NetworkError, match="cannot wait"):
        say(way.memory(), "No disk")


def test_a_turn_outlasts_the_cancelling_of_its_call(way):
    def cancelled(_request, _forward):
        raise asyncio.CancelledError

    way.fault = cancelled
    with pytest.raises(asyncio.CancelledError):
        say(way.memory(), "Stopped")
    way.fault = up
    asyncio.run(way.memory().flush())
    assert stored(way) == ["Stopped"]
