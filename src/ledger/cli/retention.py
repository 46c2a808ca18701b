"""The commands for retention rules."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from ledger.cli.common import json_option, print_json, print_table, tenant_option, usage
from ledger.cli.erase import confirm, warn_of_scrub
from ledger.cli.opening import opened

if TYPE_CHECKING:
    from ledger.wire.retention import RetentionRule, RetentionRun

_dry_run_option = click.option("--dry-run", is_flag=True, help="Count what would be erased.")


@click.group()
def retention() -> None:
    """Erase kinds of record after so many days."""


@retention.command("set")
@click.argument("kind")
@click.option("--days", type=int, required=True, help="From when a record was recorded.")
@click.option("--with-derived", is_flag=True, help="Also erase the beliefs derived from it.")
@_dry_run_option
@click.option("--yes", is_flag=True, help="Do not ask, though records are already that old.")
@tenant_option
@json_option
def set_(
    kind: str, days: int, with_derived: bool, dry_run: bool, yes: bool, tenant: str, as_json: bool
) -> None:
    """Set the rule for a KIND, which a running server applies daily.

    KIND is turn, memory, belief, relationship, signal, reminder, decision or intake_item.
    """
    from ledger.domain.core.inputs import from_values
    from ledger.service.audit import retention
    from ledger.wire.retention import Retention, RetentionPeriod, RetentionRequest

    with usage():
        terms = from_values(Retention, {"kind": kind, "days": days, "with_derived": with_derived})
    with opened(tenant) as (ledger, caller):
        if dry_run or not yes:
            trial = RetentionRequest(dry_run=True, rule=terms)
            preview = ledger.run(caller, retention.run, trial).value
            if dry_run:
                _print_run(preview, "would erase", as_json)
                return
            if due := preview.items[0].records:
                confirm(f"{due} records at the next run")
        period = RetentionPeriod(days=days, with_derived=with_derived)
        rule = ledger.run(caller, retention.set_rule, kind, period).value
    if as_json:
        print_json(rule)
    else:
        _print_rules([rule])


@retention.command("list")
@tenant_option
@json_option
def list_(tenant: str, as_json: bool) -> None:
    """List the rules."""
    from ledger.service.audit import retention

    with opened(tenant) as (ledger, caller):
        rules = ledger.run(caller, retention.query).value
    if as_json:
        print_json(rules)
    else:
        _print_rules(rules.items)


@retention.command()
@click.argument("kind")
@tenant_option
@json_option
def remove(kind: str, tenant: str, as_json: bool) -> None:
    """Remove the rule for a KIND."""
    from ledger.service.audit import retention

    with opened(tenant) as (ledger, caller), usage():
        rule = ledger.run(caller, retention.remove_rule, kind).value
    if as_json:
        print_json(rule)
    else:
        click.echo(f"Removed the rule for {rule.kind}.")


@retention.command()
@_dry_run_option
@tenant_option
@json_option
def run(dry_run: bool, tenant: str, as_json: bool) -> None:
    """Apply the rules now."""
    from ledger.service.audit import retention

    with opened(tenant, check="whole") as (ledger, caller):
        result = retention.apply(ledger, caller, dry_run=dry_run)
    _print_run(result, "would erase" if dry_run else "erased", as_json)


def _print_rules(rules: Sequence["RetentionRule"]) -> None:
    columns = ["kind", "days", "with_derived", "recorded_at"]
    print_table(None, columns, ([getattr(rule, name) for name in columns] for rule in rules))


def _print_run(result: "RetentionRun", verb: str, as_json: bool) -> None:
    if as_json:
        print_json(result)
        return
    for one in result.items:
        kinds = ", ".join(f"{kind}: {count}" for kind, count in one.by_kind.items())
        click.echo(
            f"{one.kind} after {one.days} days: {verb} {one.records} records"
            + (f" ({kinds})." if kinds else ".")
            + (f" Holds keep {one.held}." if one.held else "")
        )
    if not result.items:
        click.echo("There are no retention rules.")
    if result.scrub_pending:
        warn_of_scrub()
