"""Whatever records weigh, a reply holds a bounded part of them, and leaves none out."""

import json
import socket
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest

from ledger.api import replies
from ledger.service.audit import exports, selection
from ledger.service.core import log
from ledger.store.db.sizes import PAGE_BYTES, PIECE_BYTES
from ledger.store.models import rows
from ledger.wire.audit import ExportQuery
from ledger.wire.common import Record
from ops.installation import wait_until
from tests.support.api import HTTP
from tests.support.site import Site

MEMORIES, BYTES = 100, 60_000


@pytest.fixture(scope="module")
def heavy(new_database):
    with (
        new_database() as place,
        Site(*place, max_pending_bytes=4 * PAGE_BYTES, max_request_bytes=PAGE_BYTES) as site,
    ):
        api = site.tenant()
        for start in range(0, MEMORIES, 10):
            texts = [f"{n} ".ljust(BYTES if n % 10 else 9, "x") for n in range(start, start + 10)]
            items = [{"content": text, "user_id": "ines"} for text in texts]
            api.post("/v1/memories/batch", {"items": items})
        yield api


@pytest.fixture
def small_pages(monkeypatch):
    monkeypatch.setattr(rows, "PAGE_BYTES", 10_000)
    monkeypatch.setattr(log, "PAGE_BYTES", 10_000)


def unread(api, path):
    client = socket.socket()
    client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    # Small segments keep the system from buffering megabytes for the server.
    client.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 536)
    client.connect(("127.0.0.1", urlsplit(api.url).port))
    head = f"GET {path} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {api.key}\r\n\r\n"
    client.sendall(head.encode())
    assert client.recv(12) == b"HTTP/1.1 200"
    return client


def held(api):
    return api.site._server.target.state.traffic.replies._held.total()


def test_a_page_ends_at_its_bytes_and_the_cursor_leads_to_the_rest(heavy):
    reply = heavy.send("GET", "/v1/memories?limit=1000")
    assert PAGE_BYTES - 2 * BYTES < len(reply.content) < PAGE_BYTES + BYTES
    every = heavy.items("/v1/memories", limit=1000)
    assert [int(one["content"].split()[0]) for one in every] == [*range(MEMORIES)][::-1]


def test_a_record_larger_than_a_page_has_one_to_itself(heavy, small_pages):
    assert len(heavy.get("/v1/memories")["items"]) == 1


def test_history_ends_at_its_bytes(api, small_pages):
    belief = api.believe("s", "p", "first")
    for number in range(4):
        belief = api.post(f"/v1/assertions/{belief['id']}/supersede", {"value": str(number) * 6000})
    path = f"/v1/assertions/{belief['id']}/history"
    assert len(api.get(path)["items"]) == 2
    assert [one["position"] for one in api.items(path)] == [*range(api.position, 0, -1)]


def test_no_edge_is_skipped_when_one_ends_page_is_short(api, small_pages):
    ends = [("x", "hub"), *(("hub", f"y{n}") for n in range(5))]
    for start, end in ends:
        edge = {"from_subject": start, "to_subject": end, "relationship_type": "knows"}
        api.post("/v1/relationships", {**edge, "metadata": {"note": "n" * 4000}})
    found = api.items("/v1/relationships", subject="hub")
    assert [(one["from_subject"], one["to_subject"]) for one in found] == ends[::-1]


@pytest.mark.parametrize(("after", "limit"), [(0, 1000), (3, 41), (99, 5), (100, 5)])
def test_a_page_of_events_is_never_short(heavy, after, limit):
    found = heavy.get("/v1/events", after=after, limit=limit)["items"]
    assert [one["position"] for one in found] == [*range(1, MEMORIES + 1)][after : after + limit]


def test_the_feed_gives_every_large_event_once(heavy):
    headers, positions = {"Authorization": f"Bearer {heavy.key}"}, []
    with HTTP.stream("GET", f"{heavy.url}/v1/events/stream?limit=1000", headers=headers) as reply:
        lines = (line for line in reply.iter_lines() if line.startswith("data: "))
        positions = [json.loads(next(lines)[6:])["position"] for _ in range(MEMORIES)]
    assert positions == [*range(1, MEMORIES + 1)]


def test_exports_come_in_small_pieces(heavy):
    whole = [piece.data for piece in exports.whole(heavy.ledger, heavy.caller)]
    for pieces in (whole, list(heavy.run(exports.selective, ExportQuery(user_id="ines")))):
        assert max(map(len, pieces)) < 1.1 * PIECE_BYTES
        assert b"".join(pieces).count(b"\n") == MEMORIES + 2


@pytest.mark.parametrize("path", ["/v1/events?limit=1000", "/v1/events/stream?limit=1000"])
def test_an_unread_stream_holds_one_piece(heavy, path):
    with unread(heavy, path):
        assert 0 < wait_until(lambda: held(heavy), "a piece to wait") < 1.1 * PIECE_BYTES
    wait_until(lambda: not held(heavy), "the room to be given back")


def test_unread_replies_leave_room_for_small_ones_writes_and_other_tenants(heavy):
    other = heavy.site.tenant()
    large = {"items": [{"content": "x" * BYTES}] * 2}
    with ExitStack() as stack:
        for _ in range(3):
            stack.enter_context(unread(heavy, "/v1/memories?limit=1000"))
        for path in ("/v1/memories", "/v1/events", "/v1/exports?user_id=ines"):
            assert heavy.send("GET", path).headers["retry-after"] == "1"
        assert heavy.get("/v1/memories", limit=1)["items"]
        other.post("/v1/memories/batch", large)
        assert len(other.get("/v1/memories")["items"]) == 2
    wait_until(lambda: not held(heavy), "the room to be given back")
    assert heavy.get("/v1/memories")["items"]


def test_a_client_that_stops_reading_loses_its_reply(heavy, monkeypatch):
    monkeypatch.setattr(replies, "_STALL_SECONDS", 0.2)
    with unread(heavy, "/v1/memories?limit=1000") as client:
        wait_until(lambda: not held(heavy), "the reply to be dropped")
        assert sum(map(len, iter(lambda: client.recv(65536), b""))) < PAGE_BYTES / 2


def test_writes_and_the_probe_pass_while_every_other_connection_is_taken(new_database):
    with new_database() as place, Site(*place, pool_size=2) as site, ExitStack() as stack:
        api = site.tenant()
        api.believe("s", "p", "its key is now cached")
        for _ in range(2):
            stack.enter_context(site.ledger.database.read())
        api.believe("s", "p", "v", 201)
        api.get("/ready", 200)


def test_an_export_chooses_its_records_without_keeping_their_text(heavy):
    with heavy.ledger.view(heavy.caller) as view:
        whole, outlines = (selection.concerning(view, "ines", outline=one) for one in (False, True))
    assert [one.record.id for one in outlines] == [one.record.id for one in whole] != []
    assert {type(one.record) for one in outlines} == {Record}
