"""`ops/roles.sql` without a superuser, as on a managed PostgreSQL."""

import subprocess
from pathlib import Path

import psycopg
import pytest

from ops import postgres

SCRIPT = Path(__file__).parents[2] / "ops/roles.sql"
ROLES = "SELECT count(*) FROM pg_roles WHERE rolname LIKE 'ledger\\_%'"


@pytest.fixture(scope="module")
def server(postgres_programs):
    with postgres.running(postgres_programs) as server:
        yield server


@pytest.fixture
def superuser(server):
    with psycopg.connect(server.url, autocommit=True) as connection:
        yield connection
        connection.execute("DROP DATABASE IF EXISTS ledger WITH (FORCE)")
        connection.execute("DROP ROLE IF EXISTS ledger_owner, ledger_server, ledger_backup, dba")


@pytest.fixture
def run_as(server, superuser, postgres_programs):
    def run(rights):
        superuser.execute(f"CREATE ROLE dba LOGIN {rights}")
        url = server.url.replace("//ledger@", "//dba@")
        command = [postgres_programs / "psql", "--dbname", url, "--file", SCRIPT]
        return subprocess.run(command, capture_output=True, text=True)

    return run


@pytest.mark.parametrize("rights", ["CREATEROLE CREATEDB", "CREATEROLE CREATEDB NOINHERIT"])
def test_a_role_that_may_create_roles_and_databases_sets_up_all(run_as, superuser, rights):
    done = run_as(rights)
    assert done.returncode == 0, done.stderr
    granted = superuser.execute(
        "SELECT grantee::regrole::text, privilege_type FROM pg_database, aclexplode(datacl) "
        "WHERE datname = 'ledger' AND datdba = 'ledger_owner'::regrole AND grantee <> datdba"
    )
    assert sorted(granted) == [("ledger_backup", "CONNECT"), ("ledger_server", "CONNECT")]


@pytest.mark.parametrize("rights", ["CREATEROLE", "CREATEDB"])
def test_a_role_with_too_few_rights_is_told_which_and_makes_nothing(run_as, superuser, rights):
    done = run_as(rights)
    assert done.returncode != 0 and "CREATEROLE and CREATEDB" in done.stderr
    assert superuser.execute(ROLES).fetchone() == (0,)


@pytest.mark.parametrize(("taken", "roles"), [("DATABASE ledger", 0), ("ROLE ledger_backup", 1)])
def test_a_name_that_is_taken_stops_it_with_nothing_made(run_as, superuser, taken, roles):
    superuser.execute(f"CREATE {taken}")
    done = run_as("CREATEROLE CREATEDB")
    assert done.returncode != 0 and "already exists" in done.stderr
    assert superuser.execute(ROLES).fetchone() == (roles,)
