"""Erasure takes what it should, from everywhere, and nothing comes back."""

import random
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import sqlalchemy as sa

from ledger.service.access import grants
from ledger.service.audit import erasure
from ledger.service.engine import rebuilds
from ledger.store.db import sqlite
from ledger.store.db.schema import metadata
from ledger.store.tables.grants import oauth_grants
from tests.cases import MARKER, SUBJECT, USER, World
from tests.support.site import Site


@pytest.fixture
def embedded(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite, "_SCRUB_WAIT_SECONDS", 0.1)
    with Site(tmp_path / "home", None) as site:
        yield site.tenant()


def erase(api, status=None, **selector):
    return api.post("/v1/erasures", selector, status)


def dump(api):
    with api.ledger.database.read() as connection:
        return repr(
            [
                connection.run(sa.select(table).where(table.c.tenant_id == api.tenant_id))
                for table in metadata.tables.values()
                if "tenant_id" in table.c
            ]
        )


def files_with(api, word):
    found = (one for one in api.ledger.settings.home.rglob("*") if one.is_file())
    # Opening the database's own file would drop this process's locks on it, so another reads.
    done = subprocess.run(["grep", "-l", "-a", "-F", word, *found], capture_output=True)
    return done.stdout.splitlines()


def catch_up(api):
    for projection in api.ledger.catalog.projections.values():
        if not projection.inline:
            rebuilds.catch_up(api.ledger, api.tenant_id, projection)


def fill(api, count, subject, value):
    items = [{"subject": subject, "predicate": "p", "value": f"{value} {n}"} for n in range(count)]
    return api.post("/v1/assertions/batch", {"items": items})["items"]


def test_after_an_erasure_the_log_verifies_and_nothing_else_has_changed(site, api, tmp_path):
    World(api)
    twin = site.tenant()
    World(twin)
    api.believe("user:odo", "location", "Ghent")
    api.believe("user:odo", "location", "Tartu")
    size, signed, twin_before = api.position, api.get("/v1/checkpoint"), dump(twin)
    (note := tmp_path / "note").write_bytes(signed["checkpoint"].encode())

    def odo():
        return [api.get("/v1/assertions", user_id="odo", as_of_position=n) for n in range(size + 1)]

    before, preview = odo(), erase(api, user_id=USER, dry_run=True)
    assert api.position == size
    done = erase(api, user_id=USER, reference="case-7")

    assert (done["records"], done["events"]) == (len(preview["ids"]), preview["events"])
    assert odo() == before and dump(twin) == twin_before
    report = api.cli_json("verify", "--key", signed["verifier_key"], "--checkpoint", note)
    assert report["erased"] == done["events"]
    for text in (dump(api), api.cli("export").stdout, api.cli("replay", "--json").stdout):
        assert MARKER not in text and f'"{USER}' not in text and SUBJECT not in text
    assert erase(api, user_id=USER) == {**done, "records": 0, "events": 0}


def test_erasing_one_record_neither_takes_its_twin_nor_revives_what_it_replaced(api):
    first, twin = (api.believe(subject, "location", "Ghent") for subject in "ab")
    second = api.believe("a", "location", "Tartu")

    assert erase(api, id=second["id"])["records"] == 1
    assert api.values("a") == []
    assert erase(api, id=first["id"])["events"] == 2
    assert api.items("/v1/assertions") == [twin]
    api.get(f"/v1/assertions/{first['id']}", 404, as_of_position=1)


def test_erasing_a_subject_takes_what_names_it_and_what_is_derived_but_not_what_cites(api):
    source = api.believe("firm", "p", 1, user_id="odo")
    child = api.believe("b", "p", 1, derived_from=[source["id"]])
    grandchild = api.believe("c", "p", 1, derived_from=[child["id"]])
    signal = {"user_id": "odo", "type": "concern", "content": "x", "about_subject": "firm"}
    signal = api.post("/v1/signals", signal)
    common = {"question": "q", "choice": 1, "confidence": 0.5, "evidence": [source["id"]]}
    decisions = [{"id": "about", "subject": "firm", **common}, {"id": "cites", **common}]
    outcomes = [{"id": "result", "decision_id": "about", "correct": True}]
    api.post("/v1/decisions", {"decisions": decisions, "outcomes": outcomes})

    taken = erase(api, subject="firm", dry_run=True)["ids"]
    erase(api, subject="firm")

    assert taken == [*(one["id"] for one in (source, child, grandchild, signal)), "about", "result"]
    assert [one["id"] for one in api.items("/v1/decisions")] == ["cites"]
    assert api.get("/v1/calibration")["count"] == 0


def test_a_legal_hold_keeps_its_records_whole_until_it_is_lifted(api):
    ids = World(api).ids
    assert "keep" in erase(api, 422, user_id=USER, keep=["mistyped"])["detail"]
    outcome = {"id": "result", "decision_id": ids["decision"], "correct": True}
    api.post("/v1/decisions", {"outcomes": [outcome]})
    before = api.get(f"/v1/decisions/{ids['decision']}/replay")

    erase(api, user_id=USER, keep=[ids["decision"], ids["belief"]])

    assert api.get(f"/v1/decisions/{ids['decision']}/replay") == before and before["outcome"]
    api.get(f"/v1/signals/{ids['signal']}", 404)
    api.cli("verify")
    erase(api, user_id=USER)
    assert MARKER not in dump(api)


def test_a_retry_of_what_was_erased_gets_410(api):
    claim, once = {"subject": SUBJECT, "predicate": "p", "value": MARKER}, {"Idempotency-Key": "1"}
    decision = {"id": "d", "question": MARKER, "choice": 1, "confidence": 1, "user_id": USER}
    late = {"outcomes": [{"id": "o", "decision_id": "d", "actual": MARKER}]}
    again = {"Idempotency-Key": "reinforces"}
    for headers in (once, again):
        api.post("/v1/assertions", claim, headers=headers)
    api.post("/v1/decisions", {"decisions": [decision]})
    done = api.post("/v1/erasures", {"user_id": USER}, headers={"Idempotency-Key": "2"})

    for headers in (once, again):
        api.post("/v1/assertions", claim, 410, headers=headers)
    api.post("/v1/decisions", {"decisions": [decision]}, 410)
    api.post("/v1/decisions", late, 410)
    assert api.post("/v1/erasures", {"user_id": USER}, headers={"Idempotency-Key": "2"}) == done
    assert MARKER not in dump(api)


def test_importing_a_file_again_brings_nothing_back_even_after_a_rebuild(api, tmp_path):
    (path := tmp_path / "b.csv").write_text(f"subject,predicate,value\n{SUBJECT},p,{MARKER}\na,p,1")
    api.cli("import", path)
    api.cli("erase", "--user", USER, "--yes")
    api.cli("rebuild")

    assert api.cli_json("import", path)["skipped"] == 2
    assert MARKER not in dump(api)


def test_an_erased_user_loses_their_keys_at_once(api):
    ines, odo = api.with_key(user_id=USER), api.with_key(user_id="odo")
    ines.get("/v1/status")

    assert erase(api, user_id=USER)["records"] == 0

    ines.believe(SUBJECT, "p", 1, 401)
    odo.believe("user:odo", "p", 1, 201)


def test_only_an_admin_erases_and_only_with_one_selector(api):
    api.believe(SUBJECT, "p", 1)
    for selector in ({}, {"user_id": USER, "id": "a"}, {"subject": ""}, {"usr": USER}):
        erase(api, 422, **selector)
    for client in (api.with_key("writer"), api.with_key("auditor"), api.scoped(USER)):
        erase(client, 403, user_id=USER)
    for options in (["--user", USER], ["--yes"], ["--user", "", "--yes"], ["--again", "--yes"]):
        api.cli("erase", *options, exits=2)
    assert api.values(SUBJECT) == [1]


@pytest.mark.parametrize("steps", [1, 2])
def test_an_erasure_reaches_rebuilds_that_are_under_way(api, steps):
    early = fill(api, 60, SUBJECT, MARKER)
    World(api)
    fill(api, 120, "other", "stays")
    api.post(f"/v1/assertions/{early[0]['id']}/retract")
    paused = [rebuilds.rebuild(api.ledger, api.caller, n) for n in api.ledger.catalog.projections]
    for rebuild in paused:
        assert len([next(rebuild) for _ in range(steps)]) == steps

    erase(api, user_id=USER)

    assert MARKER not in dump(api)
    for rebuild in paused:
        list(rebuild)
    catch_up(api)
    assert MARKER not in dump(api) and len(api.values("other")) == 120


def test_erasures_race_safely_with_writes_rebuilds_and_checkpoints(api):
    def write_and_erase(user):
        for _ in range(3):
            fill(api, 20, f"user:{user}", MARKER)
            erase(api, user_id=user)

    def rebuild_and_sign():
        for name in ("beliefs", "tree", "beliefs"):
            list(rebuilds.rebuild(api.ledger, api.caller, name))
            api.get("/v1/checkpoint")

    with ThreadPoolExecutor() as pool:
        work = [*(pool.submit(write_and_erase, one) for one in "ab"), pool.submit(rebuild_and_sign)]
        for one in work:
            one.result()

    catch_up(api)
    assert MARKER not in dump(api)
    assert api.cli_json("verify")["erased"] == 120


def test_erasures_at_random_leave_every_other_record_as_it_was(api):
    chance, beliefs = random.Random(3), []

    def records():
        found = (api.send("GET", f"/v1/assertions/{one}") for one in beliefs)
        return {one.json()["id"]: one.json() for one in found if one.is_success}

    for _ in range(5):
        known = list(records())
        for _ in range(8):
            claim = {
                "subject": chance.choice(["user:a", "user:b", "shop"]),
                "predicate": chance.choice(["location", "hobby"]),
                "value": chance.randrange(4),
                "valid_from": f"202{chance.randrange(5)}-01-01",
                "derived_from": chance.sample(known, min(len(known), chance.randrange(2))),
            }
            beliefs.append(api.post("/v1/assertions", claim)["id"])
        before = records()
        selector = chance.choice([{"user_id": "a"}, {"subject": "shop"}, {"id": beliefs[-2]}])
        taken = erase(api, dry_run=True, **selector)["ids"]
        erase(api, **selector)
        assert records() == {name: one for name, one in before.items() if name not in taken}
        assert api.differences() == []
    assert api.cli_json("verify")["erased"] > 5


def test_the_text_is_gone_from_sqlites_files_when_the_reply_comes(embedded):
    World(embedded)
    for round_ in range(10):  # Rows of both kinds share pages, and pages split.
        fill(embedded, 30, SUBJECT, f"{MARKER} {round_} " * (1 + 60 * round_))
        fill(embedded, 30, "other", f"stays {round_}")
    catch_up(embedded)
    embedded.cli("rebuild", "beliefs")
    assert files_with(embedded, MARKER)

    assert not erase(embedded, user_id=USER)["scrub_pending"]

    assert files_with(embedded, MARKER) == files_with(embedded, SUBJECT) == []
    assert len(embedded.values("other")) == 300


def test_a_long_reader_delays_the_scrub_and_the_reply_says_so(embedded):
    fill(embedded, 200, SUBJECT, MARKER)
    home = embedded.ledger.settings.home
    with closing(sqlite3.connect(home / "ledger.db", isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM events").fetchall()

        assert erase(embedded, user_id=USER)["scrub_pending"]
        assert embedded.values(SUBJECT) == [] and files_with(embedded, MARKER)
        wal_bytes = (home / "ledger.db-wal").stat().st_size
        assert not any(erasure.scrub(embedded.ledger) for _ in range(3))
        assert (home / "ledger.db-wal").stat().st_size == wal_bytes

    assert erasure.unscrubbed(embedded.ledger) and erasure.scrub(embedded.ledger)
    assert files_with(embedded, MARKER) == erasure.unscrubbed(embedded.ledger) == []


def test_an_erasure_whose_note_cannot_be_written_does_not_happen(embedded):
    embedded.believe(SUBJECT, "p", 1)
    (embedded.ledger.settings.home / "erasures").write_text("in the way")

    assert "cannot write" in erase(embedded, 503, user_id=USER)["detail"]
    assert embedded.values(SUBJECT) == [1]


def test_erasing_again_takes_a_grant_that_is_all_that_came_back_of_a_user(api):
    grants.consent(api.ledger, api.with_key(user_id=USER).key, "client", "request")
    with api.ledger.database.read() as connection:
        of_tenant = oauth_grants.c.tenant_id == api.tenant_id
        backup = connection.run(sa.select(oauth_grants).where(of_tenant))
    erase(api, user_id=USER)
    with api.ledger.database.write() as connection:
        connection.insert(oauth_grants, backup)
    assert USER in dump(api)

    api.cli("erase", "--again", "--yes")

    assert USER not in dump(api)


def test_a_predicate_that_was_declared_in_a_users_scope_does_not_keep_their_name(api):
    api.scoped("quenzifar").call("PUT", "/v1/predicates/desk", {"cardinality": "one"})
    erase(api, user_id="quenzifar")
    assert api.items("/v1/predicates")[0]["name"] == "desk"
    assert "quenzifar" not in dump(api)
