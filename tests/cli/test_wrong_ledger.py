"""A command never makes a ledger or tenant by mistake, nor passes one off as the server's."""

import json

import click
import pytest
from click.testing import CliRunner

from ledger.cli.main import ledger as command_line
from ledger.store.db.postgres import Postgres
from ops.postgres import free_port

NEED_A_LEDGER = [
    "backup copy.db",
    "bootstrap --undo",
    "checkpoint",
    "decisions",
    "disclose --user kenji",
    "erase --user kenji --yes",
    "erase --again --yes",
    "export",
    "extract --dry-run",
    "holds list",
    "holds place --user kenji --reference case-1",
    "holds release hld_0",
    "keys list",
    "keys revoke key_0",
    "rebuild",
    "rebuild --check",
    "reclassify",
    "replay",
    "retention list",
    "retention remove turn",
    "retention run",
    "retention set turn --days 30",
    "signing-key rotate",
    "signing-key show",
    "verify",
]
MAKE_NOTHING = [
    "bootstrap --dry-run --path talk.jsonl",
    "embed",
    "import facts.csv --dry-run",
    "mcp setup --config mcp.json",
]
START_ONE = [
    "bootstrap --path talk.jsonl",
    "import facts.csv",
    "keys create",
    "mcp --test",
    "migrate",
]
HOOK = ["hook", "hook send", "hook pause", "hook resume"]
SERVE = ["serve", "demo"]
LISTINGS = ("keys list --json", "export")
USE_THE_URL = ("bootstrap", "mcp", "reclassify")


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("ledger.server.serve", lambda *_address: None)
    (tmp_path / "facts.csv").write_text("subject,predicate,value\nuser:odo,likes,tea\n")
    said = {"type": "user", "message": {"content": "We decided to use SQLite for the cache."}}
    (tmp_path / "talk.jsonl").write_text(json.dumps(said))


class Place:
    def __init__(self, home, database_url):
        self.home, self.database_url = home / "mistyped", database_url
        self.env = {"LEDGER_HOME": str(self.home), "LEDGER_DATABASE_URL": database_url}

    def run(self, line, exits=0):
        result = CliRunner().invoke(command_line, line, env=self.env, catch_exceptions=False)
        assert result.exit_code == exits, (line, result.output)
        return result

    def name_the_server_of(self, api):
        self.env |= {"LEDGER_URL": api.url, "LEDGER_API_KEY": api.key}

    def is_untouched(self):
        if self.database_url is None or self.home.exists():
            return not self.home.exists()
        database = Postgres(self.database_url, 1, 10, 10)
        try:
            return database.revision() is None
        finally:
            database.close()


@pytest.fixture
def place(new_database):
    with new_database() as empty:
        yield Place(*empty)


def exit_of(line, place, otherwise):
    """The tests have no embedder, and `backup` leaves PostgreSQL to pg_dump."""
    if line.startswith("backup") and place.database_url:
        return 2
    return 1 if line == "embed" else otherwise


def test_every_command_has_a_case():
    def names(group):
        for name, command in group.commands.items():
            is_group = isinstance(command, click.Group)
            if not is_group or command.invoke_without_command:
                yield name
            yield from (f"{name} {one}" for one in (names(command) if is_group else ()))

    lines = [f"{one} " for one in (*NEED_A_LEDGER, *MAKE_NOTHING, *START_ONE, *SERVE, *HOOK)]
    for name in names(command_line):
        assert any(line.startswith(f"{name} ") for line in lines), name


def test_only_a_command_that_starts_a_ledger_makes_one(place):
    for line in NEED_A_LEDGER:
        result = place.run(line, exit_of(line, place, 1))
        assert "there is no ledger in" in result.stderr or "pg_dump" in result.stderr, line
        assert result.stdout == "" and place.is_untouched(), line


def test_the_hook_makes_no_ledger_until_it_has_an_event(place):
    for line in HOOK:
        place.run(line)
    place.run("hook send --tenant typo")
    place.run("hook send --unknown", exits=2)
    assert "there is no ledger" in place.run("verify", exits=1).stderr


def test_a_dry_run_needs_no_ledger_and_makes_none(place):
    said = [place.run(line, exit_of(line, place, 0)).stdout for line in MAKE_NOTHING]
    assert place.is_untouched()
    assert "Would add: 1." in said[0] and "Would import: 1 " in said[2]


def test_only_a_command_that_starts_a_tenant_makes_one(place):
    place.run("import facts.csv")
    place.run("export --output log.jsonl")
    for line in NEED_A_LEDGER:
        place.run(f"{line} --tenant typo", exits=2)
    for line in [*MAKE_NOTHING, "import log.jsonl --dry-run"]:
        place.run(f"{line} --tenant typo", exit_of(line, place, 0))
    assert "no tenant named typo" in place.run("keys list --tenant typo", exits=2).stderr


@pytest.mark.parametrize("line", START_ONE)
def test_these_start_a_ledger_and_a_tenant(place, line):
    place.run(f"{line} --tenant new")
    place.run("verify --tenant new")


def test_with_a_url_and_no_local_ledger_a_command_reaches_the_server_or_refuses(place, api):
    api.believe("user:kenji", "likes", "plums")
    place.name_the_server_of(api)
    lines = [*NEED_A_LEDGER, *MAKE_NOTHING, *START_ONE]
    for line in (one for one in lines if not one.startswith(USE_THE_URL)):
        said = place.run(line, exit_of(line, place, 1)).stderr
        assert "LEDGER_URL is set" in said or "pg_dump" in said, line
        assert api.key not in said and place.is_untouched(), line
    before = api.position
    for line in (one for one in lines if one.startswith(USE_THE_URL)):
        place.run(line)
    assert api.position > before
    assert "there is no ledger" in place.run("verify", exits=1).stderr


def test_with_a_url_a_command_refuses_a_local_ledger_that_is_not_the_servers(place, api):
    api.believe("user:kenji", "likes", "plums")
    place.run("keys create --user kenji")
    place.run("import facts.csv")
    before = [place.run(line).stdout for line in LISTINGS]
    place.name_the_server_of(api)
    for line in (*NEED_A_LEDGER, "erase --user odo --yes", "import facts.csv", "keys create"):
        if not line.startswith(USE_THE_URL):
            result = place.run(line, exit_of(line, place, 1))
            assert "unset LEDGER_URL" in result.stderr or "pg_dump" in result.stderr, line
            assert result.stdout == "", line
    place.env["LEDGER_URL"] = f"http://127.0.0.1:{free_port()}"
    assert "unset LEDGER_URL" in place.run("erase --user odo --yes", exits=1).stderr
    assert "not on LEDGER_URL" in place.run("migrate").stderr
    place.env["LEDGER_URL"] = None
    assert [place.run(line).stdout for line in LISTINGS] == before


def test_with_a_url_a_command_works_on_the_database_that_the_server_uses(place, api):
    api.believe("user:kenji", "likes", "plums")
    place.env = dict(api.site.env)
    place.name_the_server_of(api)
    assert "--tenant" in place.run("erase --user kenji --yes", exits=1).stderr
    assert "Erased 1 records" in place.run(f"erase --user kenji --yes --tenant {api.name}").stdout
    assert api.values("user:kenji") == [] and len(api.items("/v1/keys")) == 1


@pytest.mark.parametrize("line", SERVE)
def test_serving_ignores_the_url(place, api, line):
    place.name_the_server_of(api)
    assert "LEDGER_URL" not in place.run(f"{line} --port {free_port()}").stderr
    assert not place.is_untouched() and api.position == 0
