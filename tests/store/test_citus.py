"""Citus's rules, checked on any PostgreSQL, and a shard's move, which needs a real cluster.

To run the suite on a cluster, give a role that may create schemas, and a superuser for the move:

    LEDGER_TEST_DATABASE_URL=postgresql://ledger@127.0.0.1:9700/postgres \\
    LEDGER_TEST_CITUS_ADMIN_URL=postgresql://postgres@127.0.0.1:9700/postgres make test
"""

import os
import re
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import psycopg
import pytest

from ledger.store.db.postgres import PostgresConnection
from ledger.store.db.schema import metadata
from ops import postgres
from ops.installation import wait_until
from tests.cases import USER, World
from tests.support.site import Site

ON_THE_COORDINATOR = {"alembic_version", "leases"}
OURS = "c.relnamespace = current_schema()::regnamespace"
_TABLES = re.compile(
    rf"\b(?:FROM|JOIN|UPDATE) ({'|'.join(set(metadata.tables) - ON_THE_COORDINATOR)})\b(?!\.)"
)


@pytest.fixture(scope="module")
def cluster_site(postgres_url, tmp_path_factory):
    with (
        postgres.new_schema(postgres_url) as url,
        Site(tmp_path_factory.mktemp("home"), url) as site,
    ):
        yield site


@pytest.mark.parametrize(
    ("rule", "breaches"),
    [
        (
            "every table has a tenant",
            f"SELECT relname FROM pg_class c WHERE {OURS} AND relkind = 'r' AND NOT EXISTS (SELECT "
            "FROM pg_attribute WHERE attrelid = c.oid AND attname = 'tenant_id' AND attnotnull "
            "AND atttypid = 'int8'::regtype)",
        ),
        (
            "the tenant leads every key and index",
            "SELECT DISTINCT relname FROM pg_index JOIN pg_class c ON c.oid = indrelid "
            "JOIN pg_attribute ON attrelid = c.oid AND attnum = indkey[0] "
            f"WHERE {OURS} AND attname <> 'tenant_id'",
        ),
    ],
)
def test_only_the_coordinators_tables_are_without_a_tenant(cluster_site, rule, breaches):
    assert {name for (name,) in cluster_site.tenant().sql(breaches)} == ON_THE_COORDINATOR, rule


def test_the_schema_has_no_sequence_foreign_key_or_trigger_beyond_the_logs(cluster_site):
    sql = cluster_site.tenant().sql
    assert sql(f"SELECT relname FROM pg_class c WHERE {OURS} AND relkind NOT IN ('r', 'i')") == []
    triggers = sql(
        "SELECT tgname FROM pg_trigger JOIN pg_class c ON c.oid = tgrelid "
        f"WHERE {OURS} AND left(tgname, 16) <> 'truncate_trigger'"
    )
    assert {name for (name,) in triggers} <= {"events_no_delete", "events_no_update"}


def test_every_statement_for_a_tenant_names_that_tenant(cluster_site, monkeypatch):
    api, statements = cluster_site.tenant(), set()
    execute = PostgresConnection.execute

    def recording(connection, sql, parameters=()):
        statements.add(sql)
        return execute(connection, sql, parameters)

    monkeypatch.setattr(PostgresConnection, "execute", recording)
    World(api)
    api.cli("rebuild")
    api.post("/v1/erasures", {"user_id": USER})
    assert len(statements) > 50
    # Only the list of tenants is read from every shard.
    for sql in [one for one in statements if not one.endswith("FROM tenants")]:
        assert len(re.findall(r"tenant_id = [%(]", sql)) >= len(_TABLES.findall(sql)), sql
        assert not re.search(r"\b(now|random|clock_timestamp|nextval)\(", sql), sql


def test_a_shard_moves_under_writes_and_an_erasure(cluster_site):
    admin_url = os.environ.get("LEDGER_TEST_CITUS_ADMIN_URL")
    if admin_url is None:
        pytest.skip("needs a Citus cluster, and its superuser in LEDGER_TEST_CITUS_ADMIN_URL")
    api, numbers, acknowledged = cluster_site.tenant(), count(), []
    [(schema,)] = api.sql("SELECT current_schema()::text")
    placement = (
        "SELECT nodeid, shardid FROM pg_dist_placement JOIN pg_dist_node USING (groupid) WHERE "
        f"shardstate = 1 AND shardid = get_shard_id_for_distribution_column('{schema}.events', %s)"
    )

    def write(move):
        while not move.done():
            number = next(numbers)
            api.believe(f"s{number % 20}", "role", number)
            acknowledged.append(number)

    def erase(move):
        while not move.done():
            api.post("/v1/erasures", {"id": api.believe("gone", "p", "soon")["id"]})

    with psycopg.connect(admin_url, autocommit=True) as admin, ThreadPoolExecutor(6) as pool:
        World(api)
        [(source, shard)] = admin.execute(placement, [api.tenant_id])
        others = "SELECT max(nodeid) FROM pg_dist_node WHERE groupid > 0 AND nodeid <> %s"
        [(target,)] = admin.execute(others, [source])
        moving = f"SELECT citus_move_shard_placement({shard}, {source}, {target})"
        move = pool.submit(admin.execute, moving)
        callers = [pool.submit(work, move) for work in (write, write, write, erase)]
        wait_until(move.done, "the move", 300)
        for future in (move, *callers):
            future.result()
        assert list(admin.execute(placement, [api.tenant_id])) == [(target, shard)]
    written = api.sql(
        "SELECT count(*) FROM beliefs WHERE tenant_id = {tenant} AND record = since "
        "AND predicate = 'role' AND left(subject, 1) = 's'"
    )
    assert written == [(len(acknowledged),)] and len(acknowledged) > 20
    assert api.values("gone") == [] and api.differences() == []
    api.cli("verify")
