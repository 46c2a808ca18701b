"""The `ledger demo` command."""

import click

from ledger.cli.opening import opened_to_serve
from ledger.cli.serve import free_address


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", default=8421, show_default=True, type=click.IntRange(1, 65535))
@click.option("--tenant", default="demo", show_default=True, metavar="NAME", help="The tenant.")
def demo(host: str, port: int, tenant: str) -> None:
    """Load an invented story into a tenant of its own, and serve the console.

    It refuses a tenant that is in use for anything else. A second run keeps the story.
    """
    from ledger import server
    from ledger.service import demo

    address, url = free_address(host, port)
    with opened_to_serve(tenant) as (ledger, caller):
        is_new = demo.load(ledger, caller)
        key = demo.new_key(ledger, caller)
    click.echo(
        f"The story {'is now' if is_new else 'was already'} in the tenant {tenant}. "
        "Crumb, a bakery's agent, has sent Badger's birthday cake to a pond.\n\n"
        f"Open this, and sign in with the key that it fills in, which lasts a day:\n\n"
        f"  {url}/console/sign-in#key={key}\n\n"
        "Then:\n\n"
        "  1. Open the decision “By boat to Mill Pond”, to see what Crumb knew at the time.\n"
        "  2. Follow “Mill Pond” to the reply that saw it, and to all that the model was given.\n"
        "  3. Under Users, open badger, and ask “Where should my cake go?”.\n"
        "  4. Drag the time control back a week, and watch that context change.\n"
        "  5. Under Calibration, see which policy has earned the right to act alone.\n"
        "  6. Under Conflicts, decide whether Captain Otter has moved.\n"
    )
    click.echo(f"Serving at {url}; Ctrl-C stops.", err=True)
    server.serve(address, port, 1)
