"""The command that writes decisions as CSV."""

from pathlib import Path

import click

from ledger.cli.common import tenant_option, usage
from ledger.cli.export import output_option, writing
from ledger.cli.opening import opened


@click.command()
@click.option("--question", help="Only this question.")
@click.option("--policy", help="Only this policy.")
@click.option("--subject", help="Only those about this subject.")
@click.option("--from", "start", metavar="TIME", help="As in 2026-01-01T00:00:00Z.")
@click.option("--to", metavar="TIME", help="The period's end.")
@click.option("--verdict", type=click.Choice(["correct", "wrong", "unresolved"]))
@click.option("--min-confidence", type=float, help="From 0 to 1.")
@click.option("--max-confidence", type=float, help="From 0 to 1.")
@click.option("--automated/--not-automated", default=None, help="Whether the agent acted alone.")
@click.option("--evidence", metavar="ID", help="Only those that cite this record.")
@output_option
@tenant_option
def decisions(output: Path | None, tenant: str, start: str | None, **filters: object) -> None:
    """Write the decisions that match as CSV, newest first."""
    from ledger.domain.core.inputs import from_values
    from ledger.service.decisions import decision_csv
    from ledger.wire.decisions import DecisionFilter

    with usage():
        chosen = from_values(DecisionFilter, {"from": start, **filters})
    with opened(tenant) as (ledger, caller), usage(), writing(output) as file:
        file.writelines(ledger.run(caller, decision_csv.export, chosen).value)
