import codecs
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ledger.cli.common import (
    json_option,
    opened,
    print_json,
    printable,
    progress_bar,
    tenant_option,
)

if TYPE_CHECKING:
    from ledger.service.imports import Summary


def _known_encoding(_context: click.Context, _option: click.Parameter, name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise click.BadParameter(f"{name} is not a text encoding") from None
    return "utf-8-sig" if codecs.lookup(name).name == "utf-8" else name


@click.command("import")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--format",
    "format_",
    type=click.Choice(["csv", "jsonl", "export"]),
    help="The file's format.  [default: from its first line]",
)
@click.option("--skip-invalid", is_flag=True, help="Import the good rows even if some are bad.")
@click.option("--dry-run", is_flag=True, help="Check every row and write nothing.")
@click.option("--encoding", default="utf-8", show_default=True, callback=_known_encoding)
@tenant_option
@json_option
def import_(
    file: Path,
    format_: str | None,
    skip_invalid: bool,
    dry_run: bool,
    encoding: str,
    tenant: str,
    as_json: bool,
) -> None:
    """Import an export of a ledger, or beliefs from CSV or JSON Lines.

    An export is verified first, and keeps its positions, times and hashes.
    A bad row is reported by its line, and then nothing is written. Importing twice adds nothing.
    """
    from ledger.importers import formats
    from ledger.service.imports import import_rows

    format_ = format_ or formats.recognise(file, encoding)
    if format_ == formats.EXPORT:
        _import_export(file, tenant, dry_run, as_json)
        return
    with opened(tenant, create=True) as (ledger, caller), progress_bar() as bar:
        read = formats.READERS[format_]
        task = bar.add_task("rows", total=None)
        summary = import_rows(
            ledger,
            caller,
            read(file, encoding, ledger.settings.limits),
            skip_invalid=skip_invalid,
            dry_run=dry_run,
            progress=lambda rows: bar.advance(task, rows),
        )
        bar.update(task, total=bar.tasks[task].completed)
    for row in summary.invalid:
        click.echo(printable(f"line {row.line}: {row.cause}"), err=True)
    failed = bool(summary.invalid) and not skip_invalid
    if as_json:
        print_json(summary)
    else:
        click.echo(_sentence(summary, failed))
    if failed:
        sys.exit(1)


def _import_export(path: Path, tenant: str, dry_run: bool, as_json: bool) -> None:
    from ledger.audit.verify import verify
    from ledger.service import moves

    with path.open("rb") as file:
        report = verify(file)
        moves.require_whole(report)
        click.echo(printable(f"The file is whole, and signed by {report.verifier_key}."), err=True)
        with opened(tenant, create=True) as (ledger, caller), progress_bar() as bar:
            task = bar.add_task("events", total=report.events)
            moved = moves.import_export(
                ledger, caller, file, dry_run=dry_run, progress=lambda n: bar.advance(task, n)
            )
    if moved.key_changed:
        click.echo(
            "That key is not here, so an unsigned key change was recorded. Give your auditors "
            "the new key: `ledger signing-key show`.",
            err=True,
        )
    if as_json:
        print_json(moved)
    else:
        verb = "Imported" if moved.written else "Would import"
        click.echo(f"{verb}: {moved.imported} events. Already there: {moved.skipped}.")


def _sentence(summary: "Summary", failed: bool) -> str:
    bad = len(summary.invalid)
    if failed:
        return f"Nothing was written. Invalid rows: {bad}. Mend them, or use --skip-invalid."
    verb = "Imported" if summary.written else "Would import"
    return f"{verb}: {summary.imported}. Already there: {summary.skipped}. Invalid: {bad}."
