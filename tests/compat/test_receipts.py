"""A request that was answered before an upgrade is still a retry after it.

`receipts_1_0_0.jsonl` has what release 1.0.0 stored for one request to each route that writes, with
the tenant secret and the key of its recorded database. It is never edited.
"""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import msgspec
import pytest

from ledger.domain.core import fingerprints
from ledger.domain.core.scope import Scope
from ledger.service.engine.use_cases import Writes
from ledger.wire.beliefs import Assertion, AssertionBatch
from ops.wiring import ROUTES
from tests.compat.record import LATER, RELEASES, TENANT
from tests.compat.test_stored_data import as_far_as
from tests.support.api import Api
from tests.support.site import Site

RELEASE = RELEASES / "1.0.0"
LINES = Path(__file__).with_name("receipts_1_0_0.jsonl").read_text().splitlines()
SENT = [json.loads(line) for line in LINES]


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory):
    home = tmp_path_factory.mktemp("upgraded")
    with closing(sqlite3.connect(home / "ledger.db")) as file, file:
        file.executescript((RELEASE / "sqlite.sql").read_text())
        file.executemany(
            "insert into receipts"
            " (tenant_id, key_hash, expires_at, position, created, request_hash, reply)"
            " select tenant_id, :key_hash, :expires_at, :position, :created, :request_hash,"
            f" cast(:reply as blob) from tenants where name = '{TENANT}'",
            [one["receipt"] for one in SENT],
        )
    with Site(home, None) as site:
        site.clock.set(LATER)
        yield Api(site.url, json.loads((RELEASE / "answers.json").read_text())["key"])


@pytest.mark.parametrize("sent", SENT, ids=lambda one: one["headers"]["Idempotency-Key"])
def test_a_receipt_of_the_first_release_answers_its_retry(upgraded, sent):
    before, first = upgraded.position, json.loads(sent["receipt"]["reply"])
    reply = upgraded.send(sent["method"], sent["path"], sent["body"], headers=sent["headers"])
    assert (reply.status_code, upgraded.position) == (sent["status"], before), reply.text
    if isinstance(first, dict):  # A task may keep only a part of its reply.
        assert as_far_as(first, reply.json()) == first


def test_an_old_key_does_not_answer_a_request_with_another_kind_of_reply(upgraded):
    before, headers = upgraded.position, SENT[0]["headers"]
    reply = upgraded.send("POST", "/v1/memories", {"content": "tea"}, headers=headers)
    assert (reply.status_code, upgraded.position) == (409, before), reply.text


def grown(shape, **defaults):
    """The same type as a later release may have it, under another name."""
    added = [(name, object, default) for name, default in defaults.items()]
    frozen = shape.__struct_config__.frozen
    return msgspec.defstruct("Renamed", added, bases=(shape,), kw_only=True, frozen=frozen)


def test_a_fingerprint_has_no_class_name_and_only_the_fields_that_a_request_uses():
    def fingerprint(shape, **fields):
        batch = AssertionBatch(items=[shape(subject="s", predicate="p", value=1, **fields)])
        return fingerprints.of_request("beliefs.create_many", [batch])

    later = grown(Assertion, quote=None, strict=False, labels=[])
    assert fingerprint(later) == fingerprint(later, strict=False) == fingerprint(Assertion)
    assert fingerprint(later, strict=True) != fingerprint(Assertion)


def test_a_key_stays_the_same_when_a_scope_gains_a_field():
    later = grown(Scope, project=None)("ines", "scout")
    assert fingerprints.of_key("k", later, "1") == fingerprints.of_key(
        "k", Scope("ines", "scout"), "1"
    )


def test_no_two_writes_share_an_operation():
    writes = {route.use_case for route in ROUTES if isinstance(route.use_case, Writes)}
    assert len({one.operation for one in writes}) == len(writes)
