"""The `ledger bootstrap` command."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ledger.cli import extract
from ledger.cli.common import (
    json_option,
    print_json,
    print_table,
    printable,
    settings,
    tenant_option,
)
from ledger.cli.opening import opened, opened_runner

if TYPE_CHECKING:
    from ledger.importers.transcripts import Harvest
    from ledger.mcp.runners import Runner
    from ledger.settings import Settings
    from ledger.wire.knowledge import KnowledgeObject, NewKnowledge

_CHUNK_ITEMS = 200
_FAULTS_SHOWN = 20


@click.command()
@click.option(
    "--path",
    type=click.Path(exists=True, path_type=Path),
    help="The transcripts.  [default: ~/.claude/projects]",
)
@click.option("--dry-run", is_flag=True, help="Show what would change, and write nothing.")
@click.option("--undo", is_flag=True, help="Delete what bootstrap has added.")
@tenant_option
@json_option
def bootstrap(path: Path | None, dry_run: bool, undo: bool, tenant: str, as_json: bool) -> None:
    """Seed memory from Claude Code's transcripts.

    It takes decisions, facts, problems and preferences, as whole sentences. It replaces nothing,
    so it is safe to repeat. If the ledger has an extractor, it stores the turns instead, and the
    model proposes facts. With LEDGER_URL and LEDGER_API_KEY, it works on that server.
    """
    from ledger.service.knowledge.bootstrap import undo as take_back
    from ledger.wire.knowledge import SeedRemoval

    if undo and path is not None:
        raise click.UsageError("--undo takes back every run, so it takes no --path")
    given = settings()
    with opened_runner(tenant, create=not undo, dry_run=dry_run) as runner:
        if undo:
            removed = runner.run(take_back, SeedRemoval(dry_run=dry_run))
        elif _has_extractor(runner, given):
            return _converse(runner, given, tenant, path or _transcripts(), dry_run, as_json)
        else:
            return _seed(runner, given, path or _transcripts(), dry_run, as_json)
    if as_json:
        print_json({"dry_run": dry_run, "deleted": removed.items, "turns": removed.turns})
    else:
        _show(removed.items)
        turns = f", and {removed.turns} turns with their facts" if removed.turns else ""
        click.echo(f"{'Would delete' if dry_run else 'Deleted'}: {len(removed.items)}{turns}.")
    return None


def _has_extractor(runner: "Runner", given: "Settings") -> bool:
    from ledger.service.operations.status import status

    if given.url is None:
        return given.extractor is not None
    extractor = runner.run(status).extractor
    return extractor is not None and extractor.state != "off"


def _converse(
    runner: "Runner", given: "Settings", tenant: str, path: Path, dry_run: bool, as_json: bool
) -> None:
    from ledger.domain.conversations.conversations import conversation_of
    from ledger.domain.core.scope import Owner
    from ledger.importers import transcripts
    from ledger.service.access.identity import local_user
    from ledger.service.conversations.messages import add

    harvest, stored, threads = transcripts.Harvest(), 0, set()
    for request in transcripts.requests(path, given.limits, harvest):
        threads.add(request.thread)
        stored += 0 if dry_run else len(runner.run(add, request).items)
    _require_some(harvest, path)
    counts = {"files": harvest.files, "messages": harvest.messages, "stored": stored}
    result: dict[str, object] = {
        "dry_run": dry_run,
        "unreadable": len(harvest.unreadable),
        **counts,
    }
    text = f"Transcripts: {harvest.files}. Messages: {harvest.messages}. "
    if dry_run:
        text += "Those that are new would be stored, and sent to the extractor."
    elif given.url is not None:
        text += f"Stored: {stored}. The server is extracting facts from them."
    else:
        owner = Owner(local_user(given))
        with opened(tenant) as (ledger, caller):
            own = {conversation_of(owner, thread) for thread in threads}
            extracted, said = extract.extract_unseen(ledger, caller, own)
        result, text = result | extracted, f"{text}Stored: {stored}. {said}"
    extract.report(result, text, as_json)


def _require_some(harvest: "Harvest", path: Path) -> None:
    for fault in harvest.unreadable[:_FAULTS_SHOWN]:
        click.echo(printable(f"Skipped {fault}"), err=True)
    if not harvest.messages:
        cause = f"there is nothing to read in {path}: expected Claude Code's transcripts, *.jsonl"
        raise click.ClickException(printable(cause))


def _transcripts() -> Path:
    from ledger.cli.assistants import claude_code_folder

    folder = (claude_code_folder() or Path.home() / ".claude") / "projects"
    if not folder.is_dir():
        raise click.UsageError(f"there are no transcripts in {folder}; name others with --path")
    return folder


def _seed(runner: "Runner", given: "Settings", path: Path, dry_run: bool, as_json: bool) -> None:
    from ledger.importers import transcripts
    from ledger.mcp.signer import KnowledgeSigner
    from ledger.service.knowledge.bootstrap import seed
    from ledger.wire.knowledge import Seeds

    harvest, signer = transcripts.read(path, given.limits), KnowledgeSigner(given)
    _require_some(harvest, path)
    added: list[NewKnowledge] = []
    size = min(_CHUNK_ITEMS, given.max_batch_items)
    for start in range(0, len(harvest.items), size):
        chunk = harvest.items[start : start + size]
        seeds = Seeds(items=chunk if dry_run else list(map(signer.sign, chunk)), dry_run=dry_run)
        added += [chunk[index] for index in runner.run(seed, seeds).added]
    known, unreadable = len(harvest.items) - len(added), len(harvest.unreadable)
    if as_json:
        counts = {"files": harvest.files, "known": known, "unreadable": unreadable}
        print_json({"dry_run": dry_run, **counts, "added": added})
        return
    _show(added)
    click.echo(
        f"Transcripts: {harvest.files}. {'Would add' if dry_run else 'Added'}: {len(added)}. "
        f"Already known: {known}. Unreadable lines: {unreadable}."
    )
    if added and not dry_run:
        click.echo("To take it back: ledger bootstrap --undo")


def _show(items: "Sequence[NewKnowledge | KnowledgeObject]") -> None:
    if items:
        rows = [
            (one.project, one.predicate, one.object_value, Path(str(one.provenance)).name)
            for one in items
        ]
        print_table(None, ["Project", "Predicate", "Sentence", "From"], rows)
