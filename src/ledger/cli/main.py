"""The command group. Exit 0: fine; 1: the check or job failed; 2: wrong usage."""

import io
import sys

import click

from ledger.cli import (
    backup,
    bootstrap,
    checkpoints,
    decisions,
    demo,
    disclose,
    embed,
    erase,
    export,
    extract,
    holds,
    hook,
    imports,
    keys,
    mcp,
    migrate,
    rebuild,
    reclassify,
    replay,
    retention,
    serve,
    verify,
)
from ledger.cli.common import printable
from ledger.wire.errors import LedgerError
from ledger.wire.version import __version__


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except LedgerError as error:
            raise click.ClickException(printable(str(error))) from None


@click.group(
    cls=_Group,
    context_settings={"help_option_names": ["-h", "--help"]},
    commands=[
        serve.serve,
        demo.demo,
        keys.keys,
        migrate.migrate,
        replay.replay,
        rebuild.rebuild,
        imports.import_,
        export.export,
        verify.verify,
        checkpoints.checkpoint,
        checkpoints.signing_key,
        erase.erase,
        holds.holds,
        retention.retention,
        disclose.disclose,
        decisions.decisions,
        backup.backup,
        embed.embed,
        extract.extract,
        mcp.mcp,
        hook.hook,
        bootstrap.bootstrap,
        reclassify.reclassify,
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
    ledger(prog_name="ledger")
