"""`client.subscribe`, and typed bodies."""

import asyncio
from pathlib import Path
from threading import Timer

import httpx
import msgspec
import pytest

import ledger
from ledger import events
from ledger.wire.codec import encode
from ledger.wire.time import Time
from ops.wiring import CATALOG

GOLDEN = Path(__file__).parents[1] / "golden/events"


class Copy:
    """A reader's own table: the values of beliefs, by record."""

    def __init__(self, client, **options):
        self.client, self.options = client, {"types": ["belief.*"], "follow": False} | options
        self.rows, self.seen, self.fails_at = {}, [], None

    def run(self, **options):
        handlers = {"on_event": self.on_event, "on_erased": self.on_erased}
        return self.client.subscribe("copy", **self.options | handlers | options)

    def on_event(self, event):
        self._see(event)
        if isinstance(event.data, events.BeliefAsserted):
            self.rows[event.record] = event.data.value

    def on_erased(self, erased):
        self._see(erased)
        self.rows = {record: row for record, row in self.rows.items() if not erased.covers(record)}

    def _see(self, event):
        if event.position == self.fails_at:
            raise KeyError(event.body)
        self.seen.append(event.position)


def believe(client, *users):
    return [client.assertions.create(f"user:{user}", "name", user) for user in users]


def test_it_resumes_drops_what_is_erased_and_can_start_again(client):
    copy = Copy(client)
    believe(client, "ines", "odo")
    client.memories.create("bees")
    assert (copy.run(), copy.rows) == (3, {1: "ines", 2: "odo"})
    client.assertions.create("user:ines", "city", "Ghent")
    client.audit.erase(user_id="ines")
    assert (copy.run(), copy.seen, copy.rows) == (5, [1, 2, 5], {2: "odo"})
    assert client.audit.status().subscriptions["copy"].lag == 0
    assert (copy.run(after=0), copy.seen[3:]) == (5, [2, 5])


@pytest.mark.parametrize("fails_at", [2, 4])
def test_a_handler_that_fails_stops_it_and_gets_that_event_again(client, fails_at):
    copy = Copy(client)
    believe(client, "ada", "odo", "ines")
    copy.run()
    client.audit.erase(user_id="ines")
    copy.seen, copy.fails_at = [], fails_at
    with pytest.raises(KeyError):
        copy.run(after=0)
    (stopped,) = client.subscriptions.list()
    assert (stopped.position, stopped.pending_erasures) == (fails_at - 1, 1)
    assert stopped.error == f"KeyError at position {fails_at}"
    copy.fails_at = None
    copy.run()
    assert (copy.seen, copy.rows) == ([1, 2, 4], {1: "ada", 2: "odo"})
    assert client.subscriptions.list()[0].error is None


def test_it_reads_past_a_page_and_only_the_user_asked_for(embedded):
    facts = [{"subject": f"user:u{n % 2}", "predicate": f"p{n}", "value": n} for n in range(2100)]
    for start in range(0, 2100, 700):
        embedded.assertions.create_many(facts[start : start + 700])
    copy = Copy(embedded, user_id="u1")
    assert (copy.run(), copy.seen) == (2100, [*range(2, 2101, 2)])
    assert [event.position for event in embedded.audit.events(user_id="u1")] == copy.seen


def test_an_erasure_is_reported_as_passed_before_the_next_event_is_handled(embedded):
    believe(embedded, "ines")
    embedded.audit.erase(user_id="ines")
    believe(embedded, "odo")
    pending = []
    Copy(embedded).run(
        on_erased=lambda _: pending.append(embedded.subscriptions.list()[0].pending_erasures),
        on_event=lambda _: pending.append(embedded.subscriptions.list()[0].pending_erasures),
    )
    assert pending == [1, 0]


def test_it_waits_out_an_outage_and_ends_with_its_client(remote, tenant):
    outages, real = [], httpx.HTTPTransport()

    def flaky(request):
        if outages:
            raise outages.pop()
        return real.handle_request(request)

    def on_event(event):
        if event.position == 1:
            believe(remote, "odo")
            outages.append(httpx.ConnectError("down"))
        else:
            Timer(0.1, reader.close).start()

    believe(remote, "ines")
    options = {"transport": httpx.MockTransport(flaky), "retry": {"max_retries": 0}}
    with real, ledger.Client(tenant.url, tenant.key, **options) as reader:
        assert (Copy(reader).run(on_event=on_event, follow=True), outages) == (2, [])


def test_an_async_client_awaits_its_handlers_and_a_sync_one_refuses_them(remote):
    copy = Copy(remote)
    believe(remote, "ines", "odo")

    async def on_event(event):
        await asyncio.sleep(0)
        copy.on_event(event)

    with pytest.raises(TypeError, match="async client"):
        copy.run(on_event=on_event)
    asyncio.run(Copy(remote.as_async()).run(on_event=on_event))
    assert copy.seen == [1, 2]


def test_what_could_lose_an_event_or_an_erasure_is_refused(embedded):
    believe(embedded, "ines")
    with pytest.raises(TypeError, match="on_erased"):
        embedded.subscribe("copy", on_event=print)
    with pytest.raises(TypeError, match="on_erased"):
        Copy(embedded).run(on_erased=None)
    for types in ([], "beliefs.*"):
        with pytest.raises(ledger.ValidationError, match="types"):
            Copy(embedded).run(types=types)
    assert embedded.subscriptions.list() == []
    Copy(embedded).run()
    with pytest.raises(ledger.ConflictError, match="would miss events"):
        Copy(embedded).run(types=["belief.*", "memory.*"])


def line(kind, version, body):
    return ledger.EventLine(1, 1, kind, version, Time.from_micros(0), "", "", body)


def fields_of(value):
    """With those that have their default, which a stored body leaves out."""
    if isinstance(value, msgspec.Struct):
        return {name: fields_of(part) for name, part in msgspec.structs.asdict(value).items()}
    return [*map(fields_of, value)] if isinstance(value, list | tuple) else value


def test_every_stored_version_of_every_event_is_typed_as_the_ledger_reads_it():
    for kind, version in CATALOG.events:
        for body in (GOLDEN / f"{kind}.v{version}.jsonl").read_bytes().splitlines():
            (entry,) = CATALOG.entries([(1, 1, kind, version, 0, b"", b"", body)])
            data = line(kind, version, body.decode()).data
            assert type(data) is getattr(events, type(entry.event).__name__)
            assert fields_of(data) == fields_of(entry.event)


def test_a_newer_servers_types_and_values_do_not_stop_a_reader():
    body = {"id": "x", "owner": {"user_id": "ines"}, "action": "postpone", "until": 3}
    resolved = line("intake.resolved", 1, encode(body).decode()).data
    unknown = line("intake.postponed", 1, encode(body).decode()).data
    assert (resolved.action, unknown.owner.user_id) == ("postpone", "ines")
    assert line("intake.resolved", 1, None).data is None
