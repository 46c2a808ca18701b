"""`ledger import --merge`."""

from collections import Counter
from pathlib import Path

import click
from msgspec.structs import asdict

from ledger.cli.acting import acting_as
from ledger.cli.common import print_json, printable, progress_bar
from ledger.domain.core.scope import Scope
from ledger.service.capabilities import CAPABILITIES
from ledger.service.engine.ledger import catalog_of
from ledger.service.merging.exports import MergeFile
from ledger.service.merging.merges import merge
from ledger.wire.errors import LedgerError
from ledger.wire.merges import Merged


def import_merge(
    path: Path, user: str | None, from_user: str | None, tenant: str, dry_run: bool, as_json: bool
) -> None:
    with path.open("rb") as file:
        export = MergeFile(file, catalog_of(CAPABILITIES))
        with acting_as(Scope(user), tenant, dry_run=dry_run) as acting:
            user_id = acting.scope.user_id
            assert user_id is not None
            from_user = export.user_for(user_id, from_user)
            total = Merged(left_out=dict(export.left_out(from_user)))
            if dry_run:
                total.added = dict(export.kinds(from_user))
            else:
                with progress_bar() as bar:
                    task = bar.add_task("events", total=export.report.events)
                    for sent, (request, reached) in enumerate(export.requests(user_id, from_user)):
                        try:
                            total = _sum(total, acting.runner.run(merge, request))
                        except LedgerError:
                            if sent:
                                click.echo("A part was merged. Run it again to go on.", err=True)
                            raise
                        bar.update(task, completed=reached)
    if as_json:
        named = {"log": export.report.origin, "user_id": user_id, "written": not dry_run}
        print_json({**named, **asdict(total)})
    else:
        for line in _lines(total, f"{export.report.origin} for {user_id}", dry_run):
            click.echo(printable(line))


def _sum(first: Merged, second: Merged) -> Merged:
    sums = asdict(first)
    for name, more in asdict(second).items():
        own = sums[name]
        sums[name] = dict(Counter(own) + Counter(more)) if isinstance(own, dict) else own + more
    return Merged(**sums)


def _lines(merged: Merged, what: str, dry_run: bool) -> list[str]:
    kinds = ", ".join(f"{kind}: {count}" for kind, count in merged.added.items())
    added = f"{sum(merged.added.values())} ({kinds})" if kinds else "0"
    first = f"Would merge {what}. Records, of which some may be there already: {added}."
    if not dry_run:
        first = (
            f"Merged {what}. New records: {added}. Later changes: {merged.changes}. "
            f"Already there: {merged.skipped}."
        )
    counts = {
        "Conflicts, which wait in the console": merged.conflicts,
        "Erased here too": merged.erased,
        "Erased in the file, but only forgotten here (erasing takes an admin, and no hold)": (
            merged.forgotten
        ),
        **{f"Left out ({reason})": count for reason, count in merged.left_out.items()},
    }
    return [first, *(f"{label}: {count}." for label, count in counts.items() if count)]
