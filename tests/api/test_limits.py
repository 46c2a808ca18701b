"""Input far past each limit is refused by a server that has little memory to spare."""

import json
import resource
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from urllib.parse import urlsplit

import pytest

from ledger.domain.core.inputs import Limits, from_json
from ledger.wire.beliefs import AssertionBatch
from ops.bench.stage import family, megabytes
from ops.installation import Installation
from tests.support.api import Api

pytestmark = pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")

SPARE_MEGABYTES = 400
FULL = 8 * 1024 * 1024 - 200
START = b'{"subject":"s","predicate":"p","value":'
ONE, BATCH = "/v1/assertions", "/v1/assertions/batch"


def many(piece):
    return b"[" + b",".join([piece] * (FULL // (len(piece) + 1))) + b"]"


PAST_A_LIMIT = {
    "request": (ONE, lambda: b" " * 3 * FULL, 413),
    "batch": (BATCH, lambda: b'{"items":' + many(START + b"1}") + b"}", 422),
    "list": (ONE, lambda: START + b'1,"tags":' + many(b'"t"') + b"}", 422),
    "text": (ONE, lambda: START + b'"' + b"x" * FULL + b'"}', 422),
    "objects": (ONE, lambda: START + many(b"{}") + b"}", 422),
    "lists": (ONE, lambda: START + many(b"[" * 20 + b"]" * 20) + b"}", 422),
    "numbers, then NaN": (ONE, lambda: START + many(b"1") + b',"confidence":NaN}', 400),
    "numbers, cut off": (ONE, lambda: START + many(b"1"), 400),
    "lists within the count": (ONE, lambda: START + many(b"[123456.5]") + b"}", 422),
    "open string": (ONE, lambda: START + b'"' + b'[\\"' * (FULL // 3), 400),
    "nesting": (ONE, lambda: START + b"[" * FULL, 422),
    "digits": (ONE, lambda: START + b"9" * FULL + b"}", 422),
    "name": (
        ONE,
        lambda: START.replace(b'"s"', json.dumps("\u0301" * 10**6).encode()) + b"1}",
        422,
    ),
    "field name": (ONE, lambda: b'{"' + b"k" * FULL + b'":1}', 422),
    "query": ("/v1/recall", lambda: b'{"query":"' + b"a " * (FULL // 2) + b'"}', 422),
}


@pytest.fixture(scope="module")
def capped(tmp_path_factory):
    installation = Installation(tmp_path_factory.mktemp("capped"), None)
    key = installation.key()
    with installation.serving() as server:
        api = Api(server.url, key)
        api.believe("s", "p", "v")
        [_supervisor, worker] = processes = family(server.process.pid)
        cap = round(megabytes(worker, "VmData") + SPARE_MEGABYTES) << 20
        resource.prlimit(worker, resource.RLIMIT_DATA, (cap, cap))
        yield api
        assert family(server.process.pid) == processes, "the worker died, and was replaced"


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_a_body_past_a_limit_gets_a_short_refusal(capped, name):
    path, body, status = PAST_A_LIMIT[name]
    assert len(capped.post(path, body(), status)["detail"]) < 500
    assert capped.position == 1


def test_brackets_in_text_are_not_counted_as_lists():
    item = {"subject": "s", "predicate": "p", "value": '\\"' + "[{" * 30_000}
    assert len(from_json(AssertionBatch, json.dumps({"items": [item] * 20}), Limits()).items) == 20


def test_a_long_path_query_or_header_is_refused(capped):
    long = "x" * 30_000
    capped.get(f"{ONE}/{long}", 422)
    capped.get(ONE, 422, subject=long)
    capped.get(ONE + "?" + "a=1&" * 5000, 422)
    capped.scoped(user=long).get(ONE, 422)
    capped.post(ONE, START + b"1}", 422, headers={"Idempotency-Key": long})
    Api(capped.url, long).get(ONE, 401)


def upload_without_end(api):
    """Gives the status, and how many bytes the server let in."""
    chunk, sent = b"10000\r\n" + b" " * 0x10000 + b"\r\n", 0
    with socket.create_connection(("127.0.0.1", urlsplit(api.url).port), 60) as upload:
        upload.sendall(
            f"POST {ONE} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {api.key}\r\n"
            "Transfer-Encoding: chunked\r\n\r\n".encode()
        )
        with suppress(ConnectionError):
            while sent < 1 << 30:
                upload.sendall(chunk)
                sent += len(chunk)
        return int(upload.recv(12)[9:]), sent


def test_a_hundred_uploads_without_end_are_cut_short(capped):
    with ThreadPoolExecutor(100) as pool:
        statuses, sizes = zip(*pool.map(upload_without_end, [capped] * 100), strict=True)
    assert set(statuses) <= {413, 503} and max(sizes) < 8 * FULL
    assert capped.position == 1
