"""The `ledger export` command."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING

import click

from ledger.cli.common import printable, progress_bar, tenant_option, usage
from ledger.cli.opening import opened
from ledger.cli.verify import read_note

if TYPE_CHECKING:
    from ledger.audit.notes import Checkpoint

output_option = click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    help="The file to write.  [default: stdout]",
)


@click.command()
@output_option
@click.option("--user", help="Only what is about this user, each event with its proof.")
@click.option("--decision", metavar="ID", help="Only this decision, its outcomes and its evidence.")
@click.option("--turn", metavar="ID", help="Only this reply, what it answers and its evidence.")
@click.option(
    "--checkpoint",
    type=click.File(encoding="utf-8-sig"),
    callback=read_note,
    help="The reader's older note, which a selective export then proves that it extends.",
)
@click.option("--json", is_flag=True, hidden=True, expose_value=False)
@tenant_option
def export(
    output: Path | None,
    user: str | None,
    decision: str | None,
    turn: str | None,
    checkpoint: "Checkpoint | None",
    tenant: str,
) -> None:
    """Write the log as JSON Lines, with a signed checkpoint."""
    from ledger.service.audit import exports
    from ledger.wire.audit import ExportQuery

    chosen = [name for name in (user, decision, turn) if name is not None]
    if len(chosen) > 1:
        raise click.UsageError("Give only one of --user, --decision and --turn.")
    # The log may be whole in a damaged file, and then an export is the way back.
    with opened(tenant, check="none") as (ledger, caller), writing(output) as file:
        if chosen:
            query = ExportQuery(user, decision, turn, checkpoint.size if checkpoint else None)
            with usage():
                pieces = ledger.run(caller, exports.selective, query).value
            file.writelines(pieces)
            return
        with progress_bar() as bar, closing(exports.whole(ledger, caller)) as whole:
            # A bar would be drawn over an export that goes to the same terminal.
            task = bar.add_task("events", total=None, visible=not file.isatty())
            for piece in whole:
                file.write(piece.data)
                bar.update(task, advance=piece.events, total=piece.total)


@contextmanager
def writing(path: Path | None) -> Iterator[IO[bytes]]:
    """A file appears whole or not at all, and only its owner can read it."""
    try:
        if path is None or str(path) == "-":
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        elif path.exists() and not path.is_file():
            with path.open("wb") as device:
                yield device
        else:
            target = path.resolve()
            handle, draft = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")
            try:
                with os.fdopen(handle, "wb") as file:
                    yield file
                    file.flush()
                    os.fsync(handle)
                Path(draft).replace(target)
            finally:
                Path(draft).unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        cause = f"cannot write {path or 'the export'}: {error.strerror}"
        raise click.ClickException(printable(cause)) from None
