from typing import TYPE_CHECKING

import click

from ledger.cli.common import (
    TimeType,
    json_option,
    opened,
    print_json,
    print_table,
    tenant_option,
    usage,
)

if TYPE_CHECKING:
    from ledger.service.replay import State
    from ledger.wire.time import Time

_COLUMNS = {
    "beliefs": ["subject", "predicate", "value", "confidence", "valid_from", "valid_to"],
    "predicates": ["name", "cardinality"],
    "signals": ["user_id", "type", "content", "intensity", "occurred_at", "resolved"],
    "decisions": ["id", "question", "choice", "confidence", "decided_at"],
    "outcomes": ["id", "decision_id", "correct", "observed_at"],
}


class MomentType(click.ParamType["int | Time"]):
    name = "position|time"

    def convert(
        self, value: str, param: click.Parameter | None, ctx: click.Context | None
    ) -> "int | Time":
        return int(value) if value.isdecimal() else TimeType().convert(value, param, ctx)


@click.command()
@click.option("--to", type=MomentType(), help="Stop at this position or time.  [default: now]")
@click.option("--subject", help="Show only what is about this subject.")
@click.option("--valid-at", type=TimeType(), help="Show the beliefs about this time in the world.")
@tenant_option
@json_option
def replay(
    to: "int | Time | None",
    subject: str | None,
    valid_at: "Time | None",
    tenant: str,
    as_json: bool,
) -> None:
    """Fold the log from its start, apart from the live read models, and show the state."""
    from ledger.domain.inputs import check_name
    from ledger.service import replay

    with opened(tenant) as (ledger, caller), usage():
        subject = None if subject is None else check_name(subject, ledger.settings.limits)
        state = replay.replay(ledger, caller, to, subject, valid_at)
    if as_json:
        head = {"tenant": state.tenant, "position": state.position, "time": state.time}
        print_json({**head, **state.records, "calibration": state.calibration})
    else:
        _print_state(state)


def _print_state(state: "State") -> None:
    click.echo(f"Tenant {state.tenant} at position {state.position}, {state.time.text}\n")
    for kind, records in state.records.items():
        columns = _COLUMNS.get(kind, ["id", "user_id", "recorded_at"])
        if records:
            rows = ([getattr(record, name) for name in columns] for record in records)
            print_table(kind.capitalize(), columns, rows)
    if not any(state.records.values()):
        click.echo("Nothing holds.")
    if (scores := state.calibration).count:
        click.echo(f"Over {scores.count} decisions: Brier {scores.brier:.4f}, ECE {scores.ece:.4f}")
