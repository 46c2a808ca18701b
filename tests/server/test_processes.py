"""Real commands, and several server processes on one database."""

import re
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest

from ledger import migrations
from ledger.service.capabilities import CAPABILITIES
from ledger.service.engine.ledger import Ledger
from ledger.settings import Settings
from ledger.wire.errors import ConflictError
from ops.installation import Installation, wait_until
from tests.support.api import Api


def execute(installation, statement):
    if installation.database_url:
        with psycopg.connect(installation.database_url, autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []
    installation.home.mkdir(exist_ok=True)
    with closing(sqlite3.connect(installation.home / "ledger.db", isolation_level=None)) as file:
        return file.execute(statement).fetchall()


def test_two_servers_start_on_an_empty_database_and_write_as_one(installation):
    servers = [installation.start(), installation.start()]
    try:
        for server in servers:
            server.wait_until_ready()
        [key] = re.findall(r"LEDGER_API_KEY=(\S+)", "".join(one.output for one in servers))
        clients = [Api(server.url, key) for server in servers] * 10
        with ThreadPoolExecutor(20) as pool:
            ids = set(pool.map(lambda api: api.believe("ines", "hobby", "bees")["id"], clients))
            assert len(ids) == 1

            path = f"/v1/assertions/{ids.pop()}/supersede"
            replies = list(pool.map(lambda api: api.send("POST", path, {"value": 1}), clients))
            [winner] = [reply.json()["id"] for reply in replies if reply.status_code == 201]
            assert sum(r.status_code == 409 and winner in r.text for r in replies) == 19

            list(pool.map(lambda n: clients[n % 2].believe("s", "p", n), range(200)))
        api = clients[0]
        lines = api.get("/v1/events", limit=1000)["items"]
        assert [line["position"] for line in lines] == [*range(1, 223)]
        assert [line["recorded_at"] for line in lines] == sorted(e["recorded_at"] for e in lines)

        assert api.post("/v1/projections/beliefs/rebuild", status=202)["state"] == "rebuilding"
        wait_until(
            lambda: api.get("/v1/status")["projections"]["beliefs"]["state"] == "live", "the job"
        )
        assert len(clients[1].values("s")) == 200
    finally:
        codes = [server.stop() for server in servers]
    assert codes == [0, 0]
    installation.run("rebuild", "--check")


def test_a_migration_that_fails_shows_the_real_error_and_leaves_nothing(installation):
    execute(installation, "CREATE TABLE signals (theirs int)")
    assert "already exists" in installation.run("migrate", exits=1).stderr
    execute(installation, "DROP TABLE signals")
    assert "is now at revision" in installation.run("migrate").stdout


def test_a_database_from_a_newer_release_is_refused_untouched(installation):
    installation.run("migrate")
    execute(installation, "UPDATE alembic_version SET version_num = '9999'")
    assert "newer release" in installation.run("keys", "create", exits=1).stderr
    assert execute(installation, "SELECT count(*) FROM api_keys") == [(0,)]


@pytest.mark.parametrize(
    "revisions", [["3f2a9c1be07d"], ["0003"], [migrations.revisions()[-1]], []]
)
def test_another_applications_database_is_called_so_and_left_untouched(new_database, revisions):
    with new_database() as (home, url):
        theirs = Installation(home, url)
        execute(theirs, "CREATE TABLE alembic_version (version_num text PRIMARY KEY)")
        for revision in revisions:
            execute(theirs, f"INSERT INTO alembic_version VALUES ('{revision}')")
        with pytest.raises(ConflictError, match="another application"):
            Ledger(Settings(home=home, database_url=url), CAPABILITIES)
        assert [row[0] for row in execute(theirs, "SELECT * FROM alembic_version")] == revisions
