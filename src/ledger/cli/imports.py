"""The `ledger import` command."""

import codecs
import re
import sys
from contextlib import AbstractContextManager, suppress
from datetime import UTC, datetime, tzinfo
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ledger.cli.common import (
    json_option,
    print_json,
    printable,
    progress_bar,
    settings,
    tenant_option,
)
from ledger.cli.opening import Opened, opened, opened_or_stand_in

if TYPE_CHECKING:
    from ledger.service.importing.imports import Summary

_FORMATS = (
    *("beliefs", "decisions", "mem0", "mcp-memory", "cognitive-memory", "export"),
    *("chatgpt", "claude", "documents"),
)


def _known_encoding(_context: click.Context, _option: click.Parameter, name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise click.BadParameter(f"{name} is not a text encoding") from None
    return "utf-8-sig" if codecs.lookup(name).name == "utf-8" else name


def _known_zone(
    _context: click.Context, _option: click.Parameter, name: str | None
) -> tzinfo | None:
    from zoneinfo import ZoneInfo

    try:
        return None if name is None else UTC if name.upper() == "UTC" else ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise click.BadParameter(f"{name} is not a time zone, such as Europe/Rome") from None


def _whole_date(_context: click.Context, _option: click.Parameter, form: str | None) -> str | None:
    """`strptime` would fill in a missing part, such as the year 1900."""
    day = datetime(2026, 11, 23, tzinfo=UTC)
    with suppress(ValueError, re.error):
        if form is None or datetime.strptime(day.strftime(form), form).date() == day.date():  # noqa: DTZ007
            return form
    raise click.BadParameter("it needs a year, a month and a day, as in %d/%m/%Y")


def _named(_context: click.Context, _option: click.Parameter, name: str | None) -> str | None:
    if name is not None and not name.strip():
        raise click.BadParameter("must not be empty")
    return name


@click.command("import")
@click.argument("file", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--format",
    "format_",
    type=click.Choice(_FORMATS),
    help="What the file holds.  [default: from its first lines]",
)
@click.option("--user", metavar="ID", callback=_named, help="The user of rows that name none.")
@click.option("--agent", metavar="ID", callback=_named, help="The agent of rows that name none.")
@click.option("--public", is_flag=True, help="A folder's documents are for every user.")
@click.option("--name", callback=_named, help="What the keys of a folder's documents start with.")
@click.option("--merge", is_flag=True, help="Add an export's records to a log that is in use.")
@click.option(
    "--from-user", metavar="ID", callback=_named, help="Whose records to merge, if it has several."
)
@click.option("--skip-invalid", is_flag=True, help="Import the good rows even if some are bad.")
@click.option("--dry-run", is_flag=True, help="Check every row and write nothing.")
@click.option(
    "--without-tombstones",
    is_flag=True,
    help="Import an export that has erasures without its signing key. A resend can undo them.",
)
@click.option(
    "--ignore-column", multiple=True, metavar="NAME", help="Leave out a CSV column. Repeatable."
)
@click.option("--encoding", default="utf-8", show_default=True, callback=_known_encoding)
@click.option(
    "--date-format",
    metavar="FORMAT",
    callback=_whole_date,
    help="How to read dates that do not start with the year, such as %d/%m/%Y.",
)
@click.option(
    "--timezone",
    metavar="ZONE",
    callback=_known_zone,
    help="The zone of times that have no offset, such as UTC or Europe/Rome.",
)
@tenant_option
@json_option
def import_(
    file: Path,
    format_: str | None,
    user: str | None,
    agent: str | None,
    public: bool,
    name: str | None,
    merge: bool,
    from_user: str | None,
    skip_invalid: bool,
    dry_run: bool,
    without_tombstones: bool,
    ignore_column: tuple[str, ...],
    encoding: str,
    date_format: str | None,
    timezone: tzinfo | None,
    tenant: str,
    as_json: bool,
) -> None:
    """Import beliefs, decisions, chats, documents, another system's memories, or an export.

    Beliefs and decisions come in CSV or JSON Lines; memories, from mem0, the MCP memory server
    or cognitive-memory; chats, as the ZIP, folder or JSON that ChatGPT or Claude exports. A
    ledger's export is verified first, and keeps its positions, times and hashes.

    Documents come as a folder of Markdown and text files. They, and an export with --merge, go to
    the server at LEDGER_URL if that is set.

    A bad row is reported by its line, and then nothing is written. Importing twice adds nothing.
    """
    from msgspec.structs import asdict

    from ledger.importers import chats, formats
    from ledger.importers.fields import Options
    from ledger.importers.files import File
    from ledger.service.importing.imports import import_rows

    if not file.is_file() and not file.is_dir():
        raise click.UsageError("FILE is read more than once, so it cannot be a pipe; save it first")
    source: File | chats.ChatExport
    source = File(file, encoding, settings().limits, ignore_column)
    format_ = format_ or formats.recognise(source)
    if (public or name) and format_ != formats.DOCUMENTS:
        raise click.UsageError("--public and --name are for a folder of documents")
    if (merge or from_user) and not (merge and format_ == formats.EXPORT and not agent):
        raise click.UsageError("--from-user needs --merge, which takes an export and no --agent")
    if format_ == formats.DOCUMENTS:
        from ledger.cli.import_folder import FolderOptions, import_folder

        given = FolderOptions(user, agent, public, name, encoding, skip_invalid, dry_run, as_json)
        import_folder(file, tenant, given)
        return
    if file.is_dir() and format_ not in formats.CHATS:
        raise click.UsageError(f"FILE is a folder, and the format {format_} is that of a file")
    if format_ == formats.EXPORT:
        if merge:
            from ledger.cli.import_merge import import_merge

            import_merge(file, user, from_user, tenant, dry_run, as_json)
            return
        if user or agent:
            raise click.UsageError(
                "without --merge, an export keeps its owners, so it takes no --user or --agent"
            )
        _import_export(file, tenant, dry_run, without_tombstones, as_json)
        return
    options = Options(user, agent, date_format, timezone)
    if format_ in formats.CHATS:
        source, size = chats.ChatExport(file, encoding), None
        rows = chats.read(source, format_, formats.CHATS[format_], options)
    else:
        size, rows = source.size, formats.READERS[format_](source, options)
    with _target(tenant, dry_run) as (ledger, caller), progress_bar() as bar:
        task = bar.add_task(format_, total=size)
        summary = import_rows(
            ledger,
            caller,
            rows,
            skip_invalid=skip_invalid,
            dry_run=dry_run,
            progress=lambda rows: bar.advance(task, rows),
        )
        if size is None:
            bar.update(task, total=bar.tasks[0].completed)
        elif not summary.stopped:
            bar.update(task, completed=size)
    summary.leave_out(source.left_out)
    for row in summary.invalid:
        click.echo(printable(f"{source.unit} {row.line}: {row.cause}"), err=True)
    for warning in source.warnings:
        click.echo(printable(f"Warning: {warning}"), err=True)
    failed = bool(summary.invalid) and not skip_invalid
    if as_json:
        print_json({"format": format_, **asdict(summary), "warnings": source.warnings})
    else:
        click.echo(printable(_sentence(summary, failed)))
    if failed:
        sys.exit(1)


def _target(tenant: str, dry_run: bool, *, recover: bool = True) -> AbstractContextManager[Opened]:
    if dry_run:
        return opened_or_stand_in(tenant, recover=recover)
    return opened(tenant, create=True, recover=recover)


def _import_export(
    path: Path, tenant: str, dry_run: bool, without_tombstones: bool, as_json: bool
) -> None:
    from ledger.audit.verify import verify
    from ledger.service.audit import export_import

    with path.open("rb") as file:
        report = verify(file)
        export_import.require_whole(report)
        click.echo(printable(f"The file is whole, and signed by {report.verifier_key}."), err=True)
        # Recovering first would add events where the file has those that a restore lost.
        with _target(tenant, dry_run, recover=False) as (ledger, caller), progress_bar() as bar:
            task = bar.add_task("events", total=report.events)
            moved = export_import.import_export(
                ledger,
                caller,
                file,
                dry_run=dry_run,
                without_tombstones=without_tombstones,
                progress=lambda n: bar.advance(task, n),
            )
    if moved.tombstones_lost:
        click.echo(
            "The file has no tombstones that the signing key here opens, so a resend can bring "
            "back what was erased. To move them, copy the source's signing.key here, export "
            "again, and import into an empty tenant.",
            err=True,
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
    bad = f"{len(summary.invalid)}{', and the rest was not read' if summary.stopped else ''}"
    if failed:
        return f"Nothing was written. Invalid rows: {bad}. Mend them, or use --skip-invalid."
    verb = "Imported" if summary.written else "Would import"
    kinds = ", ".join(f"{kind}: {count}" for kind, count in summary.kinds.items())
    imported = f"{summary.imported} ({kinds})" if kinds else "0"
    reasons = "; ".join(f"{reason}: {count}" for reason, count in summary.left_out_reasons.items())
    left = f" Left out: {summary.left_out} ({reasons})." if reasons else ""
    return f"{verb}: {imported}. Already there or erased: {summary.skipped}.{left} Invalid: {bad}."
