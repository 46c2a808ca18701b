"""The `ledger extract` command."""

from collections import Counter
from collections.abc import Collection
from typing import TYPE_CHECKING

import click

from ledger.cli.common import (
    json_option,
    print_json,
    printable,
    progress_bar,
    settings,
    tenant_option,
    usage,
)
from ledger.cli.opening import opened

if TYPE_CHECKING:
    from ledger.service.engine.callers import Caller
    from ledger.service.engine.ledger import Ledger


@click.command()
@click.option("--dry-run", is_flag=True, help="Count what there is to do, and call no model.")
@click.option("--undo", metavar="LABEL", help="Take back what this extractor asserted.")
@tenant_option
@json_option
def extract(dry_run: bool, undo: str | None, tenant: str, as_json: bool) -> None:
    """Have LEDGER_EXTRACTOR propose facts from the stored turns that no extractor has seen.

    These are imported turns, those from before a model was set or added with `extract` false,
    and those that failed five times. GET /v1/extractors lists the labels.
    """
    if settings().extractor is None and undo is None and not dry_run:
        raise click.UsageError("set LEDGER_EXTRACTOR and LEDGER_EXTRACTOR_URL to name a model")
    with opened(tenant) as (ledger, caller):
        if undo is not None:
            result, text = _undo(ledger, caller, undo, dry_run)
        else:
            result, text = (_estimate if dry_run else extract_unseen)(ledger, caller)
    report({"dry_run": dry_run, **result}, text, as_json)


def report(result: dict[str, object], text: str, as_json: bool) -> None:
    if as_json:
        print_json(result)
    else:
        click.echo("\n".join(map(printable, text.split("\n"))))
    if failed := result.get("failed"):
        raise click.ClickException(f"{failed} turns failed; run this again to try them again")


_Result = tuple[dict[str, object], str]
_WHY_KEPT = {
    "approved": "someone approved the proposal",
    "acted_on": "it has changed since it was extracted",
    "not_restored": "not restored, as it has changed since",
}


def _estimate(ledger: "Ledger", caller: "Caller") -> _Result:
    from ledger.service.extraction import backlog

    turns, calls, tokens = backlog.estimate(ledger, caller, list(backlog.unseen(ledger, caller)))
    return (
        {"turns": turns, "calls": calls, "tokens": tokens},
        f"Would send {turns} user turns in {calls} calls: about {tokens} tokens, "
        "besides the users' beliefs and the replies.",
    )


def extract_unseen(
    ledger: "Ledger", caller: "Caller", only: Collection[str] | None = None
) -> _Result:
    """`only` names conversations."""
    from ledger.service.extraction import backlog
    from ledger.service.process.model import label_of

    unseen, errors = backlog.unseen(ledger, caller), set()
    if only is not None:
        unseen = {one: turns for one, turns in unseen.items() if one.key in only}
    count = Counter(dict.fromkeys(("turns", "failed", "calls", "tokens", "proposed"), 0))
    count.update(dict.fromkeys(("accepted", "reinforced", "held", "rejected"), 0))
    with progress_bar() as bar:
        task = bar.add_task("turns", total=sum(unseen.values()))
        for run in backlog.extract(ledger, list(unseen)):
            turns = len(run.passage.said)
            count["failed" if run.error else "turns"] += turns
            count.update(calls=run.calls, tokens=run.tokens, proposed=len(run.statuses))
            count.update("held" if one == "conflict" else one for one in run.statuses)
            if run.error and run.error not in errors:
                errors.add(run.error)
                click.echo(printable(f"A run failed: {run.error}"), err=True)
            bar.advance(task, turns)
    label = label_of(ledger.settings)
    text = (
        "{label} read {turns} user turns in {calls} calls. Proposed: {proposed}. "
        "Accepted: {accepted}. Reinforced: {reinforced}. Held: {held}. Rejected: {rejected}."
    )
    return {"extractor": label, **count}, text.format(label=label, **count)


def _undo(ledger: "Ledger", caller: "Caller", label: str, dry_run: bool) -> _Result:
    from ledger.service.extraction.undo import undo
    from ledger.wire.codec import encode

    with usage():
        done = undo(ledger, caller, label, dry_run=dry_run)
    count = {**done.counts, "kept": len(done.kept)}
    text = (
        "Would retract up to {retracted} beliefs, restore up to {restored}, and free {turns} turns."
        if dry_run
        else "Retracted: {retracted}. Restored: {restored}. Kept, since someone has acted on "
        "them: {kept}. Turns that can be extracted anew: {turns}."
    )
    lines, left = [text.format(**count)], []
    for belief, why in done.kept.values():
        said = f"{belief.subject} {belief.predicate} {encode(belief.value).decode()}"
        lines.append(printable(f"Kept {belief.id} ({belief.status}), {said}: {_WHY_KEPT[why]}."))
        fields = ("id", "subject", "predicate", "value", "status")
        left.append({**{name: getattr(belief, name) for name in fields}, "why": why})
    return {"extractor": label, **count, "left": left}, "\n".join(lines)
