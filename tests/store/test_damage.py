"""A damaged SQLite file gets one message, which names it and the way back."""

import os
import shutil
import sqlite3
from contextlib import closing

import pytest
from click.testing import CliRunner

import ledger
from ledger.cli.main import ledger as command_line
from ops.installation import Installation
from tests.support.api import HTTP
from tests.support.site import Site

PAGE = 4096
BELIEF = {"subject": "s", "predicate": "p", "value": "new"}


def run(home, *words, exits=0):
    env = {"LEDGER_HOME": str(home)}
    result = CliRunner().invoke(command_line, [*map(str, words)], env=env, catch_exceptions=False)
    assert result.exit_code == exits, (words, result.output)
    return result


def overwrite(file, page):
    with file.open("r+b") as opened:
        opened.seek((page - 1) * PAGE)
        opened.write(b"\xa5" * PAGE)


def root_of(file, table):
    with closing(sqlite3.connect(file)) as db:
        return db.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", [table]).fetchone()[
            0
        ]


HARMS = {
    "emptied": lambda file: os.truncate(file, 0),
    "one byte left": lambda file: os.truncate(file, 1),
    "cut in half": lambda file: os.truncate(file, file.stat().st_size // 2),
    "first page overwritten": lambda file: overwrite(file, 1),
    "log overwritten": lambda file: overwrite(file, root_of(file, "events")),
}


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    home = tmp_path_factory.mktemp("sound")
    rows = "".join(f"s{n},p,{'text ' * 40}\n" for n in range(200))
    (home / "facts.csv").write_text(f"subject,predicate,value\n{rows}")
    run(home, "import", home / "facts.csv")
    run(home, "checkpoint")
    run(home, "backup", home / "backup.db")
    return home


@pytest.fixture
def file(sound, tmp_path):
    return shutil.copytree(sound, tmp_path / "home") / "ledger.db"


@pytest.fixture
def _as_if_large(monkeypatch):
    monkeypatch.setattr("ledger.store.db.damage._BRIEF_CHECK_BYTES", 0)


def tells(said, file):
    return said.count(f"{file} is damaged") == 1 and "restore a backup" in said


@pytest.mark.parametrize("harm", HARMS)
def test_commands_and_open_refuse_it_and_a_restore_mends_it(file, harm, monkeypatch):
    monkeypatch.setattr("ledger.store.db.damage._FIRST_PAGE_SECONDS", 0)
    HARMS[harm](file)
    home, before = file.parent, file.read_bytes()
    for words in (
        ["verify"],
        ["replay"],
        ["migrate"],
        ["keys", "create"],
        ["erase", "--user", "odo", "--yes"],
        ["backup", home / "copy"],
        ["import", home / "facts.csv", "--dry-run"],
        ["mcp", "--test"],
        ["export"],
    ):
        assert tells(run(home, *words, exits=1).stderr, file), words
    with pytest.raises(ledger.UnavailableError) as caught:
        ledger.open(home)
    assert tells(str(caught.value), file) and file.read_bytes() == before

    (home / "damaged").mkdir()
    for one in home.glob("ledger.db*"):
        shutil.move(one, home / "damaged")
    shutil.copy(home / "backup.db", file)
    assert "Verified 200 events" in run(home, "verify").stdout


@pytest.mark.parametrize("harm", ["emptied", "cut in half", "log overwritten"])
def test_a_server_does_not_start_on_it(file, harm):
    HARMS[harm](file)
    server = Installation(file.parent, None).start()
    try:
        assert server.process.wait(30) == 1
    finally:
        server.kill()
    assert tells(server.output, file) and len(server.output.splitlines()) == 1


@pytest.mark.parametrize("harm", [*HARMS, "deleted", "replaced"])
def test_a_running_server_stops_being_ready_and_refuses_writes(file, harm):
    others = {"deleted": os.unlink, "replaced": file.with_name("backup.db").replace}
    with Site(file.parent, None) as site:
        api = site.tenant("default")
        with closing(sqlite3.connect(file)) as db:  # Else the WAL's pages would hide the file's.
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        (HARMS | others)[harm](file)
        for reply in (HTTP.get(f"{site.url}/ready"), write(api)):
            assert reply.status_code == 503 and tells(reply.json()["detail"], file)


def write(api):
    headers = {"Authorization": f"Bearer {api.key}"}
    return HTTP.post(f"{api.url}/v1/assertions", json=BELIEF, headers=headers)


@pytest.mark.parametrize("harm", ["emptied", "cut in half"])
def test_no_write_is_acknowledged_into_a_file_that_was_cut(file, harm):
    with Site(file.parent, None) as site:
        api = site.tenant("default")
        assert write(api).is_success
        HARMS[harm](file)
        assert tells(write(api).json().get("detail", ""), file)


@pytest.mark.usefixtures("_as_if_large")
def test_in_a_large_file_the_first_write_to_meet_damage_ends_readiness(file):
    HARMS["log overwritten"](file)
    with Site(file.parent, None) as site:
        for reply in (write(site.tenant("default")), HTTP.get(f"{site.url}/ready")):
            assert reply.status_code == 503 and tells(reply.json()["detail"], file)


@pytest.mark.usefixtures("_as_if_large")
def test_damage_outside_the_log_fails_verify_and_leaves_an_export_as_a_way_back(file, tmp_path):
    overwrite(file, root_of(file, "beliefs"))
    assert tells(run(file.parent, "verify", exits=1).stderr, file)
    run(file.parent, "export", "--output", tmp_path / "log.jsonl")
    file.rename(tmp_path / "damaged.db")
    run(file.parent, "import", tmp_path / "log.jsonl")
    assert "Verified 200 events" in run(file.parent, "verify").stdout


def test_an_empty_file_that_never_held_a_ledger_can_be_set_up(tmp_path):
    (tmp_path / "ledger.db").touch()
    assert "there is no ledger" in run(tmp_path, "verify", exits=1).stderr
    run(tmp_path, "migrate")


def test_the_wal_of_an_emptied_file_is_kept(tmp_path):
    (tmp_path / "ledger.db").touch()
    (wal := tmp_path / "ledger.db-wal").write_bytes(b"w" * PAGE)
    assert tells(run(tmp_path, "migrate", exits=1).stderr, tmp_path / "ledger.db")
    assert wal.stat().st_size == PAGE


@pytest.mark.usefixtures("_as_if_large")
def test_a_cut_within_the_last_page_is_found_without_reading_it(file):
    os.truncate(file, file.stat().st_size - 100)
    assert tells(run(file.parent, "keys", "list", exits=1).stderr, file)
