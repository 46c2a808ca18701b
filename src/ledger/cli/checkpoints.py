"""The commands for checkpoints and the signing key."""

import sys
from typing import TYPE_CHECKING

import click

from ledger.cli.common import json_option, print_json, tenant_option
from ledger.cli.opening import opened

if TYPE_CHECKING:
    from ledger.service.engine.callers import Caller
    from ledger.service.engine.ledger import Ledger


@click.command()
@click.option(
    "--new-origin",
    is_flag=True,
    help="After a restore that lost signed events: go on as a new log.",
)
@tenant_option
@json_option
def checkpoint(new_origin: bool, tenant: str, as_json: bool) -> None:
    """Sign the log up to its head, and print the note."""
    from ledger.service.audit import checkpoints

    with opened(tenant) as (ledger, caller):
        if new_origin:
            checkpoints.begin_new_origin(ledger, caller)
        signed = ledger.run(caller, checkpoints.checkpoint).value
    if new_origin:
        click.echo(f"Give your auditors the new verifier key: {signed.verifier_key}", err=True)
    if as_json:
        print_json(signed)
    else:
        # Its bytes are signed, so the terminal's encoding and line ends must not touch them.
        sys.stdout.buffer.write(signed.checkpoint.encode())


@click.group("signing-key")
def signing_key() -> None:
    """Show or replace the key that signs checkpoints."""


@signing_key.command()
@tenant_option
@json_option
def show(tenant: str, as_json: bool) -> None:
    """Print a tenant's verifier key, which is public."""
    with opened(tenant) as (ledger, caller):
        _print_key(ledger, caller, as_json)


@signing_key.command()
@click.option("--lost", is_flag=True, help="The old key is gone: record the change unsigned.")
@tenant_option
@json_option
def rotate(lost: bool, tenant: str, as_json: bool) -> None:
    """Move every tenant to a new key and delete the old one. Prints this tenant's new key."""
    from ledger.service.audit import checkpoints

    with opened(tenant) as (ledger, caller):
        moved = checkpoints.rotate(ledger, lost=lost)
        click.echo(f"Tenants whose log records the change: {len(moved)}.", err=True)
        _print_key(ledger, caller, as_json)


def _print_key(ledger: "Ledger", caller: "Caller", as_json: bool) -> None:
    from ledger.service.audit import checkpoints

    key = ledger.run(caller, checkpoints.checkpoint).value.verifier_key
    if as_json:
        print_json({"verifier_key": key})
    else:
        click.echo(key)
