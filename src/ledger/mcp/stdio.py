"""One connection on standard input and output: the process is the session."""

import sys
from contextlib import suppress
from functools import partial

import anyio
import structlog
from mcp.server.stdio import stdio_server

from ledger.mcp import pauses
from ledger.mcp.locker_files import FileLocker
from ledger.mcp.protocol import create_server
from ledger.mcp.runners import Runner
from ledger.mcp.sessions import Session
from ledger.mcp.signer import KnowledgeSigner
from ledger.mcp.tool_sets import TOOL_SETS
from ledger.service.access.identity import local_user
from ledger.service.engine.ledger import wall_clock
from ledger.settings import Settings
from ledger.wire.errors import LedgerError


def session_of(runner: Runner, settings: Settings, project: str | None) -> Session:
    """Its conversations and pauses are files in the home."""
    session = Session(
        runner,
        settings,
        wall_clock,
        locker_of=partial(FileLocker, settings.home / "conversations"),
        lasting_pauses=pauses.PauseLocker(settings.home, _caller_of(settings)),
        home_project=project,
        signer=KnowledgeSigner(settings),
        is_outside_ledger=True,
    )
    pauses.inherit(session)
    return session


def _caller_of(settings: Settings) -> str:
    """Who connects, as far as that is known while the ledger may be away."""
    key = settings.api_key.get_secret_value() if settings.url and settings.api_key else ""
    with suppress(LedgerError):  # Each call tells of a bad name.
        return f"{key} {local_user(settings)}"
    return key


def serve(session: Session, tool_set: str) -> None:
    # The SDK diverts stdout only while it serves, and a job may log before or after.
    structlog.configure(logger_factory=structlog.PrintLoggerFactory(sys.stderr))
    server = create_server(TOOL_SETS[tool_set], lambda _context: session)

    async def run() -> None:
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    anyio.run(run)
