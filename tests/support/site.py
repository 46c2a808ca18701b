"""The real application on a real Granian server, in this process, so that its clock can move."""

import asyncio
import json
import secrets
from threading import Thread

import httpx
from click.testing import CliRunner
from granian.constants import Interfaces
from granian.server.embed import Server

from ledger.cli.main import ledger as command_line
from ledger.server import create_site
from ledger.service.access import keys
from ledger.service.capabilities import CAPABILITIES
from ledger.service.engine import rebuilds
from ledger.service.engine.ledger import Ledger
from ledger.settings import Settings
from ledger.wire.keys import NewKey
from ops.installation import wait_until
from ops.postgres import free_port
from tests.support.api import HTTP, Api
from tests.support.clock import Clock


class Site:
    """It runs no scheduled jobs. A test that needs them uses the `installation` fixture."""

    def __init__(self, home, database_url, **settings):
        self.clock = Clock()
        self.env = {"LEDGER_HOME": str(home), "LEDGER_DATABASE_URL": database_url}
        self.ledger = Ledger(
            Settings(home=home, database_url=database_url, **settings), CAPABILITIES, self.clock
        )
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        self._server = Server(
            create_site(self.ledger), port=port, interface=Interfaces.ASGI, log_enabled=False
        )
        self._loop = asyncio.new_event_loop()
        self._thread = Thread(
            target=self._loop.run_until_complete, args=[self._server.serve()], daemon=True
        )
        self._thread.start()
        wait_until(self._answers, "the server")

    def __enter__(self):
        return self

    def __exit__(self, *_error):
        self._loop.call_soon_threadsafe(self._server.stop)
        self._thread.join(10)
        self.ledger.close()

    def tenant(self, name=None):
        return Tenant(self, name or f"t{secrets.token_hex(6)}")

    def _answers(self):
        try:
            return HTTP.get(f"{self.url}/ready").is_success
        except httpx.TransportError:
            return False


class Tenant(Api):
    """An admin of a new tenant, who can also reach the service layer and the command line."""

    def __init__(self, site, name):
        self.site = site
        self.name = name
        self.ledger = site.ledger
        self.caller = site.ledger.local(name, create=True)
        self.tenant_id = self.caller.credential.tenant_id
        super().__init__(site.url, self.run(keys.create, NewKey(role="admin")).key)

    def run(self, use_case, *arguments):
        return self.ledger.run(self.caller, use_case, *arguments).value

    def cli(self, *arguments, exits=0):
        """Run a command on this tenant, in this process and on the wall clock."""
        words = [*map(str, arguments), "--tenant", self.name]
        result = CliRunner().invoke(command_line, words, env=self.site.env, catch_exceptions=False)
        assert result.exit_code == exits, result.output
        return result

    def cli_json(self, *arguments, exits=0):
        return json.loads(self.cli(*arguments, "--json", exits=exits).stdout)

    def differences(self):
        """The rows in which the live read models differ from a fresh fold of the log."""
        return list(rebuilds.check(self.ledger, self.caller, list(self.ledger.catalog.projections)))

    def sql(self, statement):
        """Go to the database directly. `{tenant}` stands for this tenant's id."""
        with self.ledger.database.write() as connection:
            return connection.execute(statement.replace("{tenant}", str(self.tenant_id)))
