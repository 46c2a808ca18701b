"""The `ledger disclose` command."""

from pathlib import Path

import click

from ledger.cli.common import json_option, tenant_option, usage
from ledger.cli.export import output_option, writing
from ledger.cli.opening import opened


@click.command()
@click.option("--user", required=True, help="Who asks.")
@output_option
@tenant_option
@json_option
def disclose(user: str, output: Path | None, tenant: str, as_json: bool) -> None:
    """Write all that is held on a user as one HTML page, to hand to them."""
    from ledger.service.audit import disclosures
    from ledger.wire.codec import encode
    from ledger.wire.disclosures import DisclosureQuery

    query = DisclosureQuery(user)
    with opened(tenant) as (ledger, caller), usage(), writing(output) as file:
        if as_json:
            file.write(encode(ledger.run(caller, disclosures.disclose, query).value) + b"\n")
        else:
            file.writelines(ledger.run(caller, disclosures.document, query).value)
