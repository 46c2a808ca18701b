"""Verifying a file reads no setting and loads no database code."""

import shutil
import sys
import tempfile
from typing import IO, TYPE_CHECKING, Any

import click

from ledger.cli.common import json_option, print_json, printable, tenant_option
from ledger.cli.opening import opened
from ledger.wire.errors import ValidationError

if TYPE_CHECKING:
    from ledger.audit.notes import Checkpoint, VerifierKey
    from ledger.audit.verify import Report, Trust

_NOTE_CHARACTERS = 100_000


class ExportFile(click.File):
    """A command's argument that names an export.

    An export may be read twice, so a pipe is first copied to a file without a name.
    """

    def __init__(self) -> None:
        super().__init__("rb")

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        file = super().convert(value, param, ctx)
        if file.seekable() or ctx is None:
            return file
        copy = ctx.with_resource(tempfile.TemporaryFile())  # noqa: SIM115 - the context closes it
        shutil.copyfileobj(file, copy)
        return copy


def _key(_context: object, _option: object, text: str | None) -> "VerifierKey | None":
    from ledger.audit.notes import VerifierKey

    try:
        return None if text is None else VerifierKey.parse(text.strip())
    except ValidationError as error:
        raise click.BadParameter(f"it {error}") from None


def read_note(_context: object, _option: object, file: IO[str] | None) -> "Checkpoint | None":
    from ledger.audit.notes import Checkpoint

    try:
        # `jq -r` adds a newline at the end, and a shell's $(…) drops the one that is there.
        return Checkpoint.parse(file.read(_NOTE_CHARACTERS).strip() + "\n") if file else None
    except UnicodeError:
        raise click.BadParameter("the file is not UTF-8 text") from None
    except ValidationError as error:
        raise click.BadParameter(f"the file {error}") from None


@click.command()
@click.argument("file", type=ExportFile(), required=False)
@click.option("--key", metavar="VERIFIER_KEY", callback=_key, help="The key that you trust.")
@click.option(
    "--checkpoint",
    type=click.File(encoding="utf-8-sig"),
    callback=read_note,
    help="A note signed earlier, which the log must extend.",
)
@tenant_option
@json_option
def verify(
    file: IO[bytes] | None,
    key: "VerifierKey | None",
    checkpoint: "Checkpoint | None",
    tenant: str,
    as_json: bool,
) -> None:
    """Check an export, or without a FILE the live log and the read models that are served.

    Exit 1 names the first bad position.
    """
    from msgspec.structs import asdict

    from ledger.audit.lines import VerificationError
    from ledger.audit.verify import Trust, verify

    trust = Trust(key, checkpoint)
    try:
        report = _live(tenant, trust) if file is None else verify(file, trust)
    except VerificationError as error:
        if as_json:
            print_json({"ok": False, "position": error.position, "cause": error.cause})
        else:
            click.echo(printable(f"FAILED{' at' if error.field else ':'} {error}."))
        sys.exit(1)
    if as_json:
        print_json({"ok": True, **asdict(report)})
        return
    lines = [
        f"Verified {report.events} events of {report.origin} ({report.erased} erased).",
        f"The checkpoint of {report.size} events is signed by {report.verifier_key}",
        *([f"The log extends the given checkpoint of {checkpoint.size}."] if checkpoint else []),
        *report.warnings,
    ]
    click.echo("\n".join(map(printable, lines)))


def _live(tenant: str, trust: "Trust") -> "Report":
    from ledger.service.audit import verification

    with opened(tenant, check="whole") as (ledger, caller):
        return verification.verify(ledger, caller, trust)
