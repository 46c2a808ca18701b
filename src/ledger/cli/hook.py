"""The `ledger hook` command."""

import json
import sys
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ledger.cli.common import printable, tenant_option
from ledger.cli.hook_setup import adopt_entry

if TYPE_CHECKING:
    from ledger.hook.pauses import Pauses


class _NeverBlocking(click.Group):
    """Wrong usage would exit with 2, which an assistant takes as an order to block the prompt."""

    def make_context(self, *arguments: Any, **options: Any) -> click.Context:
        try:
            return super().make_context(*arguments, **options)
        except click.UsageError as error:
            raise _shown(error) from None

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except click.UsageError as error:
            if ctx.invoked_subcommand is not None:  # People run those, and assistants do not.
                raise
            raise _shown(error) from None


def _shown(error: click.UsageError) -> click.exceptions.Exit:
    error.show()
    return click.exceptions.Exit(0)


@click.group(cls=_NeverBlocking, invoke_without_command=True)
@click.option(
    "--config",
    type=click.Path(path_type=Path),
    help="An assistant's file. Its MCP entry for the ledger then gives the settings.",
)
@tenant_option
@click.pass_context
def hook(context: click.Context, config: Path | None, tenant: str) -> None:
    """Store what is said to Claude Code or Codex, and give them context.

    They run this, with an event as JSON on stdin. It always exits with 0. To install it, run
    `ledger mcp setup --hooks`.
    """
    if context.invoked_subcommand is not None:
        if config is not None:
            adopt_entry(config)
        return
    try:
        output = _output(config, tenant)
    except Exception as error:
        output = {"systemMessage": f"The ledger's hook failed: {printable(str(error))}"}
    if output:
        with suppress(OSError):
            click.echo(json.dumps(output))


def _output(config: Path | None, tenant: str) -> dict[str, object]:
    from ledger.hook import events
    from ledger.hook.channel import HookChannel

    event = events.event_of(sys.stdin.buffer.read())
    if config is not None:
        adopt_entry(config)
    with closing(HookChannel(tenant)) as channel:
        reply = events.answer(event, channel)
    output: dict[str, object] = {}
    if reply.context:
        given = {"hookEventName": event.hook_event_name, "additionalContext": reply.context}
        output["hookSpecificOutput"] = given
    if reply.notice:
        output["systemMessage"] = f"Ledger: {printable(reply.notice)}"
    return output


@hook.command()
@tenant_option
def send(tenant: str) -> None:
    """Send the turns that wait, and fail if they cannot be sent."""
    from ledger.hook import events
    from ledger.hook.channel import HookChannel

    with closing(HookChannel(tenant)) as channel:
        events.send(channel)
    click.echo("No turn is waiting.")


@hook.command()
def pause() -> None:
    """Store nothing until `ledger hook resume`."""
    _pauses().begin()
    click.echo("Capture is paused.")


@hook.command()
def resume() -> None:
    """Store turns again, even if a chat has paused capture."""
    _pauses().end()
    click.echo("Capture is active.")


def _pauses() -> "Pauses":
    from ledger.client.outbox_folder import default_home
    from ledger.hook.pauses import Pauses

    return Pauses(default_home())
