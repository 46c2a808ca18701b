"""A restore undoes no erasure, revocation or hold, and a move loses no tombstone."""

import json
import shutil
import sqlite3
from contextlib import ExitStack, closing

import psycopg
import pytest

import ledger
from ledger.service.access import grants
from ledger.service.audit import sealed_tombstones
from ledger.store.log import tombstones
from ledger.wire.errors import AuthenticationError, ConflictError
from tests.service.audit.test_holds import hold, release
from tests.support import exports
from tests.support.api import HTTP, Api
from tests.support.chats import add, chat, thread
from tests.support.site import Site


def copy_database(source, target):
    """Each is a home and a URL. The target's database is replaced, and no other file."""
    if source[1] is None:
        old, new = (sqlite3.connect(home / "ledger.db") for home, _url in (source, target))
        with closing(old), closing(new):
            old.backup(new)
        return
    server = source[1].rpartition("/")[0]
    old, new = (url.rpartition("/")[2] for _home, url in (source, target))
    with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
        connection.execute(f"DROP DATABASE {new}")
        connection.execute(f"CREATE DATABASE {new} TEMPLATE {old}")


class Shop:
    """A tenant whose server stops for a backup or a restore. Each gives the next server's admin."""

    def __init__(self, place, backup):
        self.place, self._backup, self.running = place, backup, ExitStack()
        self.notes = place[0] / "erasures" / "shop"

    def start(self):
        self.running.close()
        return self.running.enter_context(Site(*self.place)).tenant("shop")

    def back_up(self):
        self.running.close()
        copy_database(self.place, self._backup)
        return self.start()

    def roll_back(self):
        self.running.close()
        copy_database(self._backup, self.place)

    def restore(self):
        self.roll_back()
        return self.start()


@pytest.fixture
def shop(new_database):
    with new_database() as place, new_database() as backup:
        if "search_path" in (place[1] or ""):
            pytest.skip("replaces a whole database, and LEDGER_TEST_DATABASE_URL lends only one")
        made = Shop(place, backup)
        with made.running:
            yield made


def test_a_write_that_waited_through_an_erasure_is_refused_after_a_restore(shop):
    shop.start()
    api = shop.back_up()
    said_at = api.send("GET", "/v1/keys").headers["Ledger-Time"]
    api.post("/v1/erasures", {"user_id": "ines"})
    api.post("/v1/erasures", {"user_id": "odo", "thread": "t"})
    api = shop.restore()
    headers = {"Authorization": f"Bearer {api.key}", "Ledger-Said-At": said_at}
    for user, chat_id, is_erased in ("ines", "u", True), ("odo", "t", True), ("odo", "u", False):
        body = {"messages": [{"role": "user", "content": "Hi"}], "user_id": user, "thread": chat_id}
        reply = HTTP.post(f"{api.site.url}/v1/messages", json=body, headers=headers)
        assert (reply.status_code == 410, reply.is_success) == (is_erased, not is_erased)


def test_a_restored_ledger_opens_without_what_was_erased_or_revoked(shop):
    api = shop.start()
    her_key, leaked = api.with_key(user_id="ines").key, api.with_key().key
    code = grants.consent(api.ledger, api.with_key(user_id="odo").key, "client", "request")
    tokens = grants.exchange(api.ledger, "code", code)
    _, kept = (api.believe("user:ines", "p", value) for value in ("quenzifar", "kept"))
    api.believe("user:odo", "p", "stays")
    api = shop.back_up()
    api.believe("user:ines", "p", "lost")
    api.post("/v1/erasures", {"user_id": "ines", "keep": [kept["id"]], "reference": "c-7"})
    api.cli("keys", "revoke", leaked)
    grants.revoke(api.ledger, tokens.refresh)
    api.get("/v1/checkpoint")

    api = shop.restore()

    events = api.get("/v1/events")["items"]
    assert "quenzifar" not in json.dumps(events) and "c-7" in events[-1]["body"]
    assert (api.values("user:ines"), api.values("user:odo")) == (["kept"], ["stays"])
    for key in (her_key, leaked):
        Api(api.site.url, key).get("/v1/assertions", 401)
    with pytest.raises(AuthenticationError):
        grants.authenticate(api.ledger, tokens.access)
    for path in [*shop.notes.iterdir(), *shop.place[0].glob("ledger.db")]:
        assert b"quenzifar" not in path.read_bytes()
    assert "--new-origin" in api.get("/v1/checkpoint", 409)["detail"]
    api.cli("checkpoint", "--new-origin")
    api.cli("verify")
    returned = api.with_key(user_id="ines")
    returned.believe("user:ines", "p", "anew")
    assert api.cli_json("erase", "--again", "--yes")["records"] == 0
    assert returned.values("user:ines") == ["kept", "anew"] and api.differences() == []


def test_what_was_said_after_the_backup_and_erased_cannot_be_sent_again(shop):
    add(shop.start(), chat("U1 A1"))
    key = shop.start().with_key().key
    api = shop.back_up()

    def write(status):
        claim = {"subject": "user:maya", "predicate": "p", "value": 1}
        headers = {"Idempotency-Key": "once"}
        Api(api.site.url, key).post("/v1/assertions", claim, status, headers=headers)

    add(api, chat("U1 A1 U2 A2"))
    decide(api, 200)
    write(201)
    api.post("/v1/erasures", {"user_id": "maya"})

    api = shop.restore()

    add(api, chat("U7 A7"), user_id="odo")  # At the positions that her lost turns had.
    assert add(api, chat("U1 A1 U2 A2"))["items"] == thread(api, user_id="maya") == []
    decide(api, 410)
    write(410)
    assert len(add(api, chat("U1 A1 U2 A2 U3"))["items"]) == 1 and api.differences() == []


def test_holds_stand_after_a_restore_as_they_stood_before_it(shop):
    api = shop.start()
    for user in ("quenzifar", "odo"):
        api.believe(f"user:{user}", "p", 1)
    earlier = hold(api, user_id="odo")
    api = shop.back_up()
    release(api, earlier)
    api.post("/v1/erasures", {"user_id": "odo"})
    hold(api, user_id="quenzifar", reference="case-2")
    assert not any("quenzifar" in path.read_text() for path in shop.notes.iterdir())

    for _ in range(2):
        api = shop.restore()
        [standing] = api.items("/v1/holds")
        assert (standing["user_id"], standing["reference"]) == ("quenzifar", "case-2")
        assert api.cli_json("erase", "--user", "quenzifar", "--yes")["records"] == 0
        assert api.values("user:odo") == []
        assert [still["id"] for still in api.items("/v1/holds")] == [standing["id"]]

    release(api, standing)
    assert shop.restore().items("/v1/holds") == [] == list(shop.notes.glob("*.hold.json"))


def test_an_erasure_that_a_hold_held_up_is_finished_after_a_restore(shop):
    shop.start().believe("user:quenzifar", "p", "before")
    api = shop.back_up()
    hold(api, user_id="quenzifar")
    api.post("/v1/erasures", {"user_id": "quenzifar"})

    api = shop.restore()
    api.believe("user:quenzifar", "p", "since")
    [standing] = api.items("/v1/holds")
    assert api.values("user:quenzifar") == ["before", "since"]
    assert release(api, standing)["erased"] == standing["awaiting_erasure"] == 2
    assert api.values("user:quenzifar") == ["since"]

    api = shop.restore()
    assert "quenzifar" not in json.dumps(api.get("/v1/events")) and api.differences() == []


def test_a_script_and_a_command_recover_too_and_a_damaged_note_stops_them(shop):
    shop.start().believe("user:ines", "p", "quenzifar")
    api = shop.back_up()
    api.post("/v1/erasures", {"user_id": "ines"})
    home, url = shop.place

    def beliefs():
        with ledger.open(tenant_id="shop", settings={"home": home, "database_url": url}) as client:
            return list(client.assertions.list())

    shop.roll_back()
    assert beliefs() == []
    shop.roll_back()
    assert "quenzifar" not in api.cli("replay").stdout
    shop.roll_back()
    [note] = shop.notes.iterdir()
    note.write_text("{")
    with pytest.raises(ConflictError, match=note.name):
        beliefs()


@pytest.mark.parametrize("migrate_first", [False, True])
def test_a_later_export_brings_back_what_a_restore_lost_but_not_what_was_erased(
    shop, tmp_path, migrate_first
):
    shop.start().believe("user:ines", "p", "before")
    api = shop.back_up()
    api.believe("user:ines", "p", "after")
    api.believe("user:odo", "p", "after")
    held = hold(api, user_id="odo")
    api.cli("export", "--output", export := tmp_path / "log")
    api.post("/v1/erasures", {"user_id": "ines"})
    shop.roll_back()
    if migrate_first:
        api.cli("migrate")

    assert api.cli_json("import", export)["imported"] == 3

    api = shop.start()
    assert (api.values("user:ines"), api.values("user:odo")) == ([], ["after"])
    assert api.items("/v1/holds") == [held] and api.differences() == []


def test_an_import_into_an_empty_database_obeys_the_notes_before_it_ends(site, api, tmp_path):
    api.believe("user:ines", "p", "quenzifar")
    api.cli("export", "--output", export := tmp_path / "log")
    api.post("/v1/erasures", {"user_id": "ines"})
    hold(api, user_id="odo")
    copy, notes = site.tenant(), site.ledger.settings.erasures
    shutil.copytree(notes / api.name, notes / copy.name)
    assert copy.cli_json("holds", "list")["items"] == []

    copy.cli("import", export)

    assert copy.values("user:ines") == []
    assert [standing["user_id"] for standing in copy.items("/v1/holds")] == ["odo"]


@pytest.fixture
def erased(api, tmp_path, monkeypatch):
    """The export of a log whose only user was erased. Its tombstones take several lines."""
    monkeypatch.setattr(tombstones, "_CHUNK_ROWS", 2)
    monkeypatch.setattr(sealed_tombstones, "_PIECE_ROWS", 4)
    add(api, chat("U1 A1 U2"))
    (rows := tmp_path / "rows.csv").write_text("subject,predicate,value\nuser:maya,likes,tea\n")
    api.cli("import", rows, "--format", "beliefs")
    decide(api, 200)
    api.post("/v1/erasures", {"user_id": "maya"})
    api.cli("export", "--output", export := tmp_path / "log")
    return export


def decide(api, status):
    decision = {"id": "d", "question": "q", "choice": 1, "confidence": 0.5, "user_id": "maya"}
    api.post("/v1/decisions", {"decisions": [decision]}, status)


def test_what_was_erased_is_refused_after_a_move_and_after_the_next(site, erased, tmp_path):
    for _ in range(2):
        moved = site.tenant()
        assert not moved.cli_json("import", erased)["tombstones_lost"]
        add(moved, chat("U1 A1 U2"))
        assert thread(moved, user_id="maya") == []
        again = moved.cli_json("import", tmp_path / "rows.csv", "--format", "beliefs")
        assert again["imported"] == 0
        decide(moved, 410)
        moved.cli("export", "--output", erased)


def test_an_erased_write_is_not_retried_after_a_move(tmp_path, site):
    settings = site.ledger.settings
    source, target = site.tenant(), site.tenant()

    def write(api):
        place = {"home": settings.home, "database_url": settings.database_url}
        with ledger.open(tenant_id=api.name, settings=place) as client:
            client.memories.create(content="A secret", user_id="maya", idempotency_key="once")

    write(source)
    source.post("/v1/erasures", {"user_id": "maya"})
    source.cli("export", "--output", tmp_path / "log")
    target.cli("import", tmp_path / "log")
    with pytest.raises(ledger.ErasedError):
        write(target)


def test_tombstones_open_only_with_the_signing_key_and_only_whole(site, erased, tmp_path):
    head, first, *rest = exports.parsed(erased.read_bytes())
    with Site(tmp_path / "auditor", None) as elsewhere:
        auditor = elsewhere.tenant()
        auditor.cli("verify", erased)
        for trial in (["--dry-run"], []):
            assert "signing.key" in auditor.cli("import", erased, *trial, exits=1).stderr
        assert auditor.position == 0
        auditor.cli("import", erased, "--without-tombstones")
        assert auditor.sql("SELECT count(*) FROM turn_tombstones") == [(0,)]

    target = site.tenant()
    for lines in ([head, *rest], [head | {"tombstones": "x"}, first, *rest]):
        erased.write_bytes(exports.written(lines))
        assert "tombstones are damaged" in target.cli("import", erased, exits=1).stderr
    assert target.position == 0
