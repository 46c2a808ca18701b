"""The `ledger mcp` command."""

import json
import secrets
from contextlib import closing
from typing import TYPE_CHECKING

import click

from ledger.cli.common import printable, settings, tenant_option, usage
from ledger.cli.mcp_setup import TOOL_SETS, setup

if TYPE_CHECKING:
    from ledger.mcp.sessions import Session


@click.group(invoke_without_command=True)
@click.option("--test", is_flag=True, help="Check a write and a read, and exit.")
@click.option(
    "--tools", type=TOOL_SETS, default="all", show_default=True, help="`memory` is five small ones."
)
@tenant_option
@click.pass_context
def mcp(context: click.Context, test: bool, tools: str, tenant: str) -> None:
    """Serve memory to an assistant, by MCP on stdio.

    It uses the database directly, as the local user. With LEDGER_URL and LEDGER_API_KEY, it uses
    that server.
    """
    if context.invoked_subcommand is not None:
        return
    from ledger.domain.core.inputs import check_name
    from ledger.mcp import stdio
    from ledger.mcp.runners import runner_for
    from ledger.wire.errors import LedgerError

    given = settings()
    with usage():
        try:
            project = given.project and check_name(given.project, given.limits)
        except LedgerError as error:
            raise error.within("LEDGER_PROJECT") from None
    with closing(runner_for(given, tenant, with_jobs=not test)) as runner:
        session = stdio.session_of(runner, given, project)
        if test:
            _self_test(session)
        else:
            stdio.serve(session, tools)


def _self_test(session: "Session") -> None:
    from ledger.mcp.knowledge_tools import ko_delete, ko_read, ko_write
    from ledger.service.engine.databases import place_of

    given = session.settings
    place = given.url or place_of(given)
    click.echo(printable(f"Testing {place}"), err=True)
    key = {"subject": f"ledger self-test {secrets.token_hex(4)}", "predicate": "is", "project": ""}
    value = "written and read back ✓"
    ko_write.function(session, **key, object_value=value)
    try:
        read = json.loads(ko_read.function(session, **key))
    finally:
        ko_delete.function(session, **key)
    if read["object_value"] != value:
        raise click.ClickException("what was read is not what was written")
    click.echo(printable(f"OK: wrote, read and deleted a signed object as {read['user_id']}."))


mcp.add_command(setup)
