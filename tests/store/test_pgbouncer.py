"""Several stateless servers on one PostgreSQL, through pgbouncer in transaction mode."""

import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psycopg
import pytest

from ledger.service.capabilities import CAPABILITIES
from ledger.service.engine.ledger import Ledger
from ledger.service.engine.scheduler import Job, Scheduler
from ledger.settings import Settings
from ops import postgres
from ops.installation import Installation, wait_until
from tests.cases import MARKER, USER, World
from tests.support.api import Api
from tests.support.site import Site

CONFIGURATION = """
[databases]
postgres = host=127.0.0.1 port={server_port} user=ledger
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 4
server_round_robin = 1
"""


def connects(url):
    try:
        psycopg.connect(url).close()
    except psycopg.OperationalError:
        return False
    return True


@pytest.fixture(scope="module")
def pooled_url(postgres_programs):
    program = shutil.which("pgbouncer", path=os.environ["PATH"] + ":/usr/sbin")
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("pgbouncer is not installed")
    with postgres.running(postgres_programs) as server:
        port, path = postgres.free_port(), server.folder / "pgbouncer.ini"
        path.write_text(CONFIGURATION.format(server_port=server.port, port=port))
        user = "nobody" if os.geteuid() == 0 else None
        with subprocess.Popen([program, "--quiet", path], user=user) as pooler:
            try:
                url = f"postgresql://ledger@127.0.0.1:{port}/postgres"
                wait_until(lambda: connects(url), "pgbouncer")
                yield url
            finally:
                pooler.kill()


def test_two_servers_migrate_write_and_rebuild_as_one(pooled_url, tmp_path):
    installation = Installation(tmp_path, pooled_url)
    with ExitStack() as stack:
        servers = [installation.start(), installation.start()]
        for server in servers:
            stack.callback(server.stop)
        for server in servers:
            server.wait_until_ready()
        key = installation.key()
        clients = [Api(server.url, key) for server in servers]

        def write_here_and_read_there(number):
            clients[number % 2].believe(f"s{number}", "p", number)
            if number == 100:
                clients[0].post("/v1/projections/beliefs/rebuild", status=202)
            return clients[1 - number % 2].values(f"s{number}")

        with ThreadPoolExecutor(16) as pool:
            read = list(pool.map(write_here_and_read_there, range(200)))
        assert read == [[number] for number in range(200)] and clients[0].position == 200
        wait_until(
            lambda: clients[1].get("/v1/status")["projections"]["beliefs"]["state"] == "live",
            "the rebuild",
        )
    installation.run("rebuild", "--check")
    installation.run("verify")


def test_every_kind_of_record_is_written_rebuilt_and_erased(pooled_url, tmp_path):
    with Site(tmp_path, pooled_url) as site:
        api = site.tenant()
        World(api)
        api.cli("rebuild")
        assert MARKER in str(api.get("/v1/events"))
        api.post("/v1/erasures", {"user_id": USER})
        assert MARKER not in str(api.get("/v1/events")) and api.differences() == []


def test_a_job_that_every_server_schedules_runs_once(pooled_url, tmp_path):
    runs = []

    def steps(_ledger):
        yield runs.append(1)

    with ExitStack() as stack, ThreadPoolExecutor(6) as pool:
        settings = Settings(home=tmp_path, database_url=pooled_url)
        schedulers = [
            Scheduler(stack.enter_context(Ledger(settings, CAPABILITIES)), []) for _ in range(6)
        ]
        for number in range(1, 21):
            list(pool.map(Scheduler.run, schedulers, [Job(f"job {number}", 60, steps)] * 6))
            assert len(runs) == number
