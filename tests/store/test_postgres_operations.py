"""Roles, a restart, and dump and restore, on a PostgreSQL that is set up as the runbook says."""

import subprocess
from pathlib import Path

import psycopg
import pytest

from ledger.service.capabilities import CAPABILITIES
from ledger.service.engine.ledger import Ledger
from ledger.settings import Settings
from ledger.wire.errors import ServerError
from ops import postgres
from tests.support.site import Site

OPS = Path(__file__).parents[2] / "ops"


class Cluster:
    def __init__(self, server, programs):
        self.server = server
        self._programs = programs

    def url(self, role, database="ledger"):
        return f"postgresql://{role}@127.0.0.1:{self.server.port}/{database}"

    def run(self, program, url, *arguments):
        subprocess.run([self._programs / program, "--dbname", url, *arguments], check=True)

    def sql(self, role, statement, database="ledger"):
        with psycopg.connect(self.url(role, database), autocommit=True) as connection:
            connection.execute(statement)

    def migrate(self, home, database="ledger"):
        owner = self.url("ledger_owner", database)
        Ledger(Settings(home=home, database_url=owner), CAPABILITIES).close()
        self.run("psql", owner, "--set", "ON_ERROR_STOP=1", "--file", OPS / "grants.sql")


@pytest.fixture(scope="module")
def cluster(postgres_programs, tmp_path_factory):
    with postgres.running(postgres_programs) as server:
        cluster = Cluster(server, postgres_programs)
        cluster.run("psql", server.url, "--file", OPS / "roles.sql")
        cluster.migrate(tmp_path_factory.mktemp("owner"))
        yield cluster


@pytest.fixture(scope="module")
def site(cluster, tmp_path_factory):
    with Site(tmp_path_factory.mktemp("home"), cluster.url("ledger_server")) as site:
        yield site


def live_a_little(api):
    first = api.believe("user:odo", "role", "clerk")
    api.post(f"/v1/assertions/{first['id']}/supersede", {"value": "judge"})
    items = [{"subject": "user:ines", "predicate": "likes", "value": n} for n in range(5)]
    api.post("/v1/assertions/batch", {"items": items}, headers={"Idempotency-Key": "five"})
    api.post("/v1/signals", {"user_id": "odo", "type": "concern", "content": "late"})
    api.post("/v1/memories", {"content": "Odo keeps bees"})
    decision = {"id": "d", "question": "q", "choice": 1, "confidence": 0.8}
    outcome = {"id": "o", "decision_id": "d", "correct": True}
    api.post("/v1/decisions", {"decisions": [decision], "outcomes": [outcome]})
    assert api.post("/v1/recall", {"query": "bees", "all_users": True})["items"]
    assert api.post("/v1/erasures", {"user_id": "ines"})["records"] == 5
    return items


def test_the_server_role_can_do_all_that_a_server_does(site):
    api = site.tenant()
    live_a_little(api)
    api.cli("keys", "revoke", api.with_key().key)
    for command in ("rebuild", "checkpoint", "verify", "export"):
        api.cli(command)
    assert api.differences() == []


@pytest.mark.parametrize(
    "change",
    [
        "DELETE FROM events",
        "TRUNCATE events",
        *(f"UPDATE events SET {name} = {name}" for name in ("position", "type", "body_hash")),
        *(f"UPDATE events SET {name} = 1" for name in ("tenant_id", "record", "recorded_at")),
        "UPDATE events SET version = 2",
        "ALTER TABLE events DISABLE TRIGGER USER",
        "DROP TABLE events",
        "DELETE FROM tenants",
        "UPDATE alembic_version SET version_num = '0001'",
        "CREATE TABLE mine (n int)",
        "CREATE TEMPORARY TABLE events (n int)",
        "SET session_replication_role = replica",
        "SET ROLE ledger_owner",
    ],
)
def test_grants_alone_keep_the_server_role_from_changing_the_log(cluster, change):
    cluster.sql("ledger_owner", "ALTER TABLE events DISABLE TRIGGER USER")
    try:
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            cluster.sql("ledger_server", change)
    finally:
        cluster.sql("ledger_owner", "ALTER TABLE events ENABLE TRIGGER USER")


def test_the_backup_role_only_reads(cluster):
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        cluster.sql("ledger_backup", "DELETE FROM api_keys")


def test_the_server_role_cannot_migrate_and_so_never_owns_a_table(cluster, tmp_path):
    cluster.sql("ledger", "CREATE DATABASE empty OWNER ledger_owner", "postgres")
    with pytest.raises(ServerError, match=r"permission denied.*`ledger migrate`.*owner"):
        Ledger(
            Settings(home=tmp_path, database_url=cluster.url("ledger_server", "empty")),
            CAPABILITIES,
        )


def test_a_migration_without_its_grants_is_named_as_the_cause(cluster, tmp_path):
    cluster.sql("ledger", "CREATE DATABASE ungranted OWNER ledger_owner", "postgres")
    cluster.migrate(tmp_path, "ungranted")
    cluster.sql("ledger_owner", "REVOKE ALL ON tenants FROM ledger_server", "ungranted")
    settings = Settings(home=tmp_path, database_url=cluster.url("ledger_server", "ungranted"))
    with pytest.raises(ServerError, match=r"permission denied for table tenants.*grants\.sql"):
        Ledger(settings, CAPABILITIES)


@pytest.mark.parametrize("mode", ["fast", "immediate"])
def test_while_the_database_restarts_there_is_503_and_then_all_is_well(cluster, site, mode):
    api = site.tenant()
    api.believe("s", "p", "before")
    belief = {"subject": "s", "predicate": "p", "value": "meanwhile"}
    cluster.server.stop(mode)
    try:
        replies = [
            api.send("POST", "/v1/assertions", belief),
            api.send("POST", "/v1/recall", {"query": "before"}),
            api.send("GET", "/v1/assertions"),
            api.send("GET", "/ready"),
        ]
        assert [(one.status_code, one.headers["retry-after"]) for one in replies] == [
            (503, "1")
        ] * 4
        api.get("/health", 200)
    finally:
        cluster.server.start()
    api.believe("s", "p", "after")
    assert api.values("s") == ["before", "after"]


def test_a_restart_while_the_server_is_idle_costs_no_request(cluster, site):
    api = site.tenant()
    api.believe("s", "p", "before")
    cluster.server.stop()
    cluster.server.start()
    assert api.believe("s", "p", "after")["position"] == 2


def answers(api):
    found = [api.get("/v1/events"), api.get("/v1/checkpoint")]
    for position in range(1, api.position + 1):
        found += [
            api.get(path, as_of_position=position, **query)
            for path, query in [
                ("/v1/assertions", {}),
                ("/v1/signals", {"user_id": "odo"}),
                ("/v1/calibration", {}),
            ]
        ]
    return found


def test_a_restored_dump_gives_the_same_answers_at_every_position(cluster, site, tmp_path):
    api, dump, home = site.tenant(), tmp_path / "ledger.dump", site.ledger.settings.home
    erased = live_a_little(api)
    before = answers(api)
    cluster.run("pg_dump", cluster.url("ledger_backup"), "--format=custom", "--file", dump)
    cluster.sql("ledger", "CREATE DATABASE restored OWNER ledger_owner", "postgres")
    cluster.run("pg_restore", cluster.url("ledger", "restored"), "--single-transaction", dump)

    with Site(home, cluster.url("ledger_server", "restored")) as restored:
        again = restored.tenant(api.name)
        again.key = api.key
        assert answers(again) == before
        again.post(
            "/v1/assertions/batch", {"items": erased}, 410, headers={"Idempotency-Key": "five"}
        )
        assert again.believe("s", "p", "v")["position"] == api.position + 1
        again.cli("verify")
        assert again.differences() == []
    with pytest.raises(psycopg.Error, match="append-only"):
        cluster.sql("ledger_owner", "DELETE FROM events", "restored")
