"""The command group. Exit 0: fine; 1: the check or job failed; 2: wrong usage."""

import io
import sys

import click

from ledger import __version__
from ledger.cli import erase, imports, keys, migrate, rebuild, replay, serve
from ledger.cli.common import printable
from ledger.wire.errors import LedgerError


@click.group(
    context_settings={"help_option_names": ["-h", "--help"]},
    commands=[
        serve.serve,
        keys.keys,
        migrate.migrate,
        replay.replay,
        rebuild.rebuild,
        imports.import_,
        erase.erase,
    ],
)
@click.version_option(__version__)
def ledger() -> None:
    """Memory for AI agents that can be trusted and audited.

    Data is kept in LEDGER_HOME, or in the PostgreSQL database at LEDGER_DATABASE_URL.
    """


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        ledger(prog_name="ledger")
    except LedgerError as error:
        sys.exit(f"Error: {printable(str(error))}")
