"""The `ledger serve` command."""

import socket

import click

from ledger.cli.common import settings, tenant_option, usage
from ledger.cli.opening import opened_to_serve


class PortOption(click.Option):
    """Ignores the `LEDGER_PORT=tcp://…` that Kubernetes sets for a Service named `ledger`.

    That is where clients reach the Service, which need not be the port of its pods.
    """

    def resolve_envvar_value(self, ctx: click.Context) -> str | None:
        value = super().resolve_envvar_value(ctx)
        if value is not None and value.startswith(("tcp://", "udp://", "sctp://")):
            return None
        return value


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, envvar="LEDGER_HOST")
@click.option(
    "--port",
    cls=PortOption,
    default=8420,
    show_default=True,
    type=click.IntRange(1, 65535),
    envvar="LEDGER_PORT",
    show_envvar=True,
)
@click.option(
    "--workers", default=1, show_default=True, type=click.IntRange(1), envvar="LEDGER_WORKERS"
)
@click.option(
    "--first-key/--no-first-key",
    default=True,
    envvar="LEDGER_FIRST_KEY",
    show_envvar=True,
    help="Turn it off where the output goes to a log.",
)
@tenant_option
def serve(host: str, port: int, workers: int, first_key: bool, tenant: str) -> None:
    """Serve the API and run the jobs.

    If no key exists yet, this makes an admin key for the tenant and prints it once.
    """
    from ledger import server
    from ledger.service.access import keys
    from ledger.service.operations import traces

    with usage():
        traces.require_exporter(settings())
    address, url = free_address(host, port)
    with opened_to_serve(tenant) as (ledger, caller):
        first = ledger.run(caller, keys.create_first).value if first_key else None
    if first is not None:
        click.echo(
            "Your admin key, which is shown only this once:\n\n"
            f"  export LEDGER_API_KEY={first.key}\n\n"
            f"Try it:\n\n  curl {url}/v1/assertions -H 'Authorization: Bearer {first.key}' "
            """-d '{"subject": "user:ada", "predicate": "role", "value": "engineer"}'\n"""
        )
    click.echo(
        f"Serving at {url}, with the console at {url}/console "
        f"and the API reference at {url}/schema",
        err=True,
    )
    server.serve(address, port, workers)


def free_address(host: str, port: int) -> tuple[str, str]:
    """The address to bind and its URL. Granian would quietly share a port that is taken."""
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        family, *_, address = min(found, key=lambda one: one[0])
        socket.create_server((str(address[0]), port), family=family).close()
    except OSError as error:
        raise click.ClickException(f"cannot listen on {host}:{port}: {error.strerror}") from None
    shown = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return str(address[0]), f"http://{f'[{shown}]' if ':' in shown else shown}:{port}"
