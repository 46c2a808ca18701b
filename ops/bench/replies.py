"""A server's peak memory while clients leave large replies unread. Linux only."""

import socket
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

from ledger.service.access import keys
from ledger.service.capabilities import CAPABILITIES
from ledger.service.engine.ledger import DEFAULT_TENANT, Ledger
from ledger.service.memories import memories
from ledger.settings import Settings
from ledger.wire.keys import NewKey
from ledger.wire.memories import MemoryBatch, NewMemory
from ops import postgres
from ops.bench.identify import databases
from ops.bench.report import Report
from ops.bench.stage import family, megabytes
from ops.installation import Installation

MOST_MEGABYTES = 400
_MEMORIES, _BYTES = 400, 60_000
_CASES = (
    (12, "/v1/memories?limit=1000"),
    (12, "/v1/events?limit=1000"),
    (12, "/v1/events/stream?limit=1000"),
    (12, "/v1/exports?user_id=ines"),
    (200, "/v1/memories?limit=1000"),
)
_SETTLE_SECONDS = 2


def _fill(installation: Installation) -> str:
    """Gives an admin's key."""
    settings = Settings(home=installation.home, database_url=installation.database_url)
    with Ledger(settings, CAPABILITIES) as ledger:
        caller = ledger.local(DEFAULT_TENANT)
        for _ in range(_MEMORIES // 10):
            items = [NewMemory(content="word " * (_BYTES // 5), user_id="ines")] * 10
            ledger.run(caller, memories.create_many, MemoryBatch(items))
        return ledger.run(caller, keys.create, NewKey(role="admin")).value.key


def _peak(port: int, pid: int, key: str, clients: int, path: str) -> float:
    request = f"GET {path} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {key}\r\n\r\n".encode()
    with ExitStack() as stack:
        sockets = [
            stack.enter_context(socket.create_connection(("127.0.0.1", port)))
            for _ in range(clients)
        ]
        for one in sockets:
            one.sendall(request)
        statuses = {one.recv(12)[-3:] for one in sockets}
        assert statuses - {b"503"} == {b"200"}, statuses
        time.sleep(_SETTLE_SECONDS)
        return sum(map(megabytes, family(pid)))


def measure(server_url: str | None, report: Report) -> None:
    """The peaks of the server's processes are added up, and each case includes those before it."""
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        url = server_url and stack.enter_context(postgres.new_database(server_url))
        key = _fill(installation := Installation(home, url))
        server = stack.enter_context(installation.serving())
        port, pid = urlsplit(server.url).port or 0, server.process.pid
        report.figure("Before, MB", f"{sum(map(megabytes, family(pid))):.0f}")
        for clients, path in _CASES:
            peak = _peak(port, pid, key, clients, path)
            report.at_most(f"{clients} unread of {path}, MB", peak, MOST_MEGABYTES)


def main() -> None:
    report = Report()
    for report.database, url in databases():
        measure(url, report)
    print(report)
    sys.exit(bool(report.missed))


if __name__ == "__main__":
    main()
