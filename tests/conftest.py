"""Fixtures. A test that uses `api`, `site` or `installation` runs once on each database."""

import os
from contextlib import contextmanager

import pytest

from ops import postgres
from ops.installation import Installation

pytest.register_assert_rewrite("tests.support", "tests.cases")

from tests.support.site import Site  # noqa: E402 - after its asserts are set to be rewritten

# The tests must never reach the ledger, or use the settings, of whoever runs them.
for _name in [n for n in os.environ if n.startswith("LEDGER_") and "_TEST_" not in n]:
    del os.environ[_name]
os.environ["LEDGER_EMBEDDER"] = "none"


@pytest.fixture(scope="session", autouse=True)
def _own_home(tmp_path_factory):
    os.environ["LEDGER_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="session")
def postgres_programs():
    programs = postgres.find_programs()
    if programs is None:
        reason = (
            "PostgreSQL's programs were not found; install them or set LEDGER_TEST_POSTGRES_BIN"
        )
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return programs


@pytest.fixture(scope="session")
def postgres_url(request):
    if given := os.environ.get("LEDGER_TEST_DATABASE_URL"):
        yield given
    else:
        with postgres.running(request.getfixturevalue("postgres_programs")) as server:
            yield server.url


@pytest.fixture(scope="session", params=["sqlite", "postgres"])
def new_database(request, tmp_path_factory):
    """A context manager that gives a home and a database URL (None on SQLite), both empty."""
    server_url = request.getfixturevalue("postgres_url") if request.param == "postgres" else None

    @contextmanager
    def new():
        home = tmp_path_factory.mktemp("ledger")
        if server_url is None:
            yield home, None
        else:
            is_given = server_url == os.environ.get("LEDGER_TEST_DATABASE_URL")
            with (postgres.new_schema if is_given else postgres.new_database)(server_url) as url:
                yield home, url

    return new


@pytest.fixture(scope="session")
def _shared_site(new_database):
    with new_database() as place, Site(*place) as site:
        yield site


@pytest.fixture
def site(_shared_site):
    """A server with default settings, which tests share. Each should use tenants of its own."""
    _shared_site.clock.micros = None
    return _shared_site


@pytest.fixture
def clock(site):
    return site.clock


@pytest.fixture
def api(site):
    """An admin of a new tenant. Whatever the test did, live must equal rebuilt afterwards."""
    tenant = site.tenant()
    yield tenant
    assert tenant.differences() == []


@pytest.fixture
def installation(new_database):
    """An empty installation, for real commands and server processes."""
    with new_database() as place:
        yield Installation(*place)
