"""The `ledger bootstrap` command."""

from collections.abc import Sequence
from dataclasses import dataclass, field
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
    from ledger.importers.transcripts import FoundSeed, Transcript
    from ledger.mcp.runners import Runner
    from ledger.settings import Settings
    from ledger.wire.knowledge import KnowledgeObject, Seed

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

    It stores each session as a thread, as the hook does. From your own lines it also takes
    decisions, facts, problems and preferences, unless the ledger has an extractor to do that. It
    is safe to repeat. With LEDGER_URL and LEDGER_API_KEY, it works on that server.
    """
    from ledger.service.knowledge.bootstrap import undo as take_back
    from ledger.wire.knowledge import SeedRemoval

    if undo and path is not None:
        raise click.UsageError("--undo takes back every run, so it takes no --path")
    given = settings()
    with opened_runner(tenant, create=not undo, dry_run=dry_run) as runner:
        if undo:
            removed = runner.run(take_back, SeedRemoval(dry_run=dry_run))
        else:
            return _bootstrap(runner, given, tenant, path or _transcripts(), dry_run, as_json)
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


@dataclass
class _Harvest:
    """What was read of the transcripts, and how many of their turns were new."""

    files: int = 0
    messages: int = 0
    stored: int = 0
    threads: set[str] = field(default_factory=set)
    seeds: "list[FoundSeed]" = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)


def _bootstrap(
    runner: "Runner", given: "Settings", tenant: str, path: Path, dry_run: bool, as_json: bool
) -> None:
    harvest = _store_turns(runner, given, path, dry_run)
    result: dict[str, object] = {
        "dry_run": dry_run,
        "files": harvest.files,
        "messages": harvest.messages,
        "stored": harvest.stored,
        "unreadable": len(harvest.unreadable),
    }
    text = f"Transcripts: {harvest.files}. Messages: {harvest.messages}. "
    text += "Those that are new would be stored. " if dry_run else f"Stored: {harvest.stored}. "
    if not _has_extractor(runner, given):
        added, known = _seed(runner, given, harvest.seeds, dry_run)
        result |= {"known": known, "added": added}
        text += f"{'Would add' if dry_run else 'Added'}: {len(added)}. Already known: {known}."
        if not as_json:
            _show(added)
    elif dry_run:
        text += "They would be sent to the extractor."
    elif given.url is not None:
        text += "The server is extracting facts from them."
    else:
        extracted, said = _extract(given, tenant, harvest.threads)
        result, text = result | extracted, text + said
    text += f" Unreadable lines: {len(harvest.unreadable)}."
    if harvest.stored or (result.get("added") and not dry_run):
        text += "\nTo take it back: ledger bootstrap --undo"
    extract.report(result, text, as_json)


def _store_turns(runner: "Runner", given: "Settings", path: Path, dry_run: bool) -> _Harvest:
    from ledger.importers import transcripts
    from ledger.service.conversations.messages import add

    harvest = _Harvest()
    for file in transcripts.files_in(path):
        try:
            transcript = _read(file, given)
        except OSError as error:
            harvest.unreadable.append(f"{file}: {error.strerror}")
            continue
        harvest.files += 1
        harvest.messages += len(transcript.turns)
        harvest.threads |= {transcript.session, _earlier_thread(transcript)}
        harvest.seeds += transcripts.seeds(transcript, given.limits)
        unstored = transcript if dry_run else _after_earlier_run(runner, transcript)
        for request in transcripts.requests(unstored, given.limits):
            harvest.stored += 0 if dry_run else len(runner.run(add, request).items)
        harvest.unreadable += transcript.unreadable
    for fault in harvest.unreadable[:_FAULTS_SHOWN]:
        click.echo(printable(f"Skipped {fault}"), err=True)
    if not harvest.messages:
        cause = f"there is nothing to read in {path}: expected Claude Code's transcripts, *.jsonl"
        raise click.ClickException(printable(cause))
    return harvest


def _read(file: Path, given: "Settings") -> "Transcript":
    """Without what was said while capture was paused."""
    from ledger.hook.journal import withheld
    from ledger.importers import transcripts

    whole, paused = transcripts.read(file, file.stem), withheld(given.home, file.stem)
    turns = [turn for turn in whole.turns if not (turn.withheld or turn.digest in paused)]
    return whole._replace(turns=turns, project=whole.project or file.parent.name or None)


def _earlier_thread(transcript: "Transcript") -> str:
    from ledger.domain.knowledge.knowledge import BOOTSTRAP_THREAD

    return BOOTSTRAP_THREAD + transcript.session


def _after_earlier_run(runner: "Runner", transcript: "Transcript") -> "Transcript":
    """Releases up to 1.1.0 gave its thread and its turns other names, so the time must tell."""
    from ledger.service.conversations.messages import query
    from ledger.wire.conversations import ThreadQuery

    asked = ThreadQuery(thread=_earlier_thread(transcript), limit=_CHUNK_ITEMS)
    page = runner.run(query, asked)
    while page.next_cursor is not None:
        asked.cursor = page.next_cursor
        page = runner.run(query, asked)
    if not page.items:
        return transcript
    last = page.items[-1].occurred_at
    later = [turn for turn in transcript.turns if turn.occurred_at and turn.occurred_at > last]
    return transcript._replace(turns=later)


def _seed(
    runner: "Runner", given: "Settings", found: "list[FoundSeed]", dry_run: bool
) -> "tuple[list[Seed], int]":
    """Gives those that are new, and the number of the others."""
    from ledger.importers import transcripts
    from ledger.mcp.signer import KnowledgeSigner
    from ledger.service.knowledge.bootstrap import seed
    from ledger.wire.knowledge import Seeds

    items, signer = transcripts.latest(found), KnowledgeSigner(given)
    added: list[Seed] = []
    size = min(_CHUNK_ITEMS, given.max_batch_items)
    for start in range(0, len(items), size):
        chunk = items[start : start + size]
        seeds = Seeds(items=chunk if dry_run else list(map(signer.sign, chunk)), dry_run=dry_run)
        added += [chunk[index] for index in runner.run(seed, seeds).added]
    return added, len(items) - len(added)


def _extract(given: "Settings", tenant: str, threads: set[str]) -> tuple[dict[str, object], str]:
    from ledger.domain.conversations.conversations import conversation_of
    from ledger.domain.core.scope import Owner
    from ledger.service.access.identity import local_user

    owner = Owner(local_user(given))
    with opened(tenant) as (ledger, caller):
        own = {conversation_of(owner, thread) for thread in threads}
        return extract.extract_unseen(ledger, caller, own)


def _transcripts() -> Path:
    from ledger.cli.assistants import claude_code_folder

    folder = claude_code_folder() / "projects"
    if not folder.is_dir():
        raise click.UsageError(f"there are no transcripts in {folder}; name others with --path")
    return folder


def _show(items: "Sequence[Seed | KnowledgeObject]") -> None:
    if items:
        rows = [
            (one.project, one.predicate, one.object_value, Path(str(one.provenance)).name)
            for one in items
        ]
        print_table(None, ["Project", "Predicate", "Sentence", "From"], rows)
