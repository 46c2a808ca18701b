"""`ledger import` of a folder of documents."""

import sys
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

import click
from msgspec import Struct, field

from ledger.cli.acting import Acting, acting_as
from ledger.cli.common import print_json, printable, progress_bar, settings
from ledger.domain.core.inputs import check, check_header
from ledger.domain.core.scope import Scope
from ledger.importers import folders
from ledger.service.documents import documents
from ledger.wire.common import Owned
from ledger.wire.documents import Document, DocumentQuery, NewDocument
from ledger.wire.errors import ValidationError

_MARK = "imported_folder"
"""The key in `metadata` that tells one folder's documents from those of a namesake."""


class FolderOptions(NamedTuple):
    user: str | None
    agent: str | None
    public: bool
    name: str | None
    encoding: str
    skip_invalid: bool
    dry_run: bool
    as_json: bool


class BadFile(Struct):
    file: str
    cause: str


class FolderSummary(Struct):
    """Counts of documents, but `withheld` counts passages, and `masked` secrets."""

    format: str
    files: int = 0
    imported: int = 0
    skipped: int = 0
    deleted: int = 0
    withheld: int = 0
    masked: int = 0
    left_out: dict[str, int] = field(default_factory=dict)
    invalid: list[BadFile] = field(default_factory=list)
    written: bool = False


def import_folder(path: Path, tenant: str, options: FolderOptions) -> None:
    if not path.is_dir():
        raise click.UsageError("documents are imported as a folder, and FILE is not one")
    if options.public and options.user:
        raise click.UsageError("--public documents have no user, so give only one of the two")
    owner = Scope(options.user, options.agent)
    with acting_as(owner, tenant, as_nobody=options.public, dry_run=options.dry_run) as acting:
        _import(path, acting, options)


def _import(path: Path, acting: Acting, options: FolderOptions) -> None:
    """Every file is checked before the first is sent. Each is then a write of its own."""
    folder = _Folder(path, acting, options)
    stored = folder.stored()
    if not folder.files and not stored:
        raise ValidationError(
            f"{folder.name} has no conversations.json, and no file that ends in "
            + ", ".join(folders.SUFFIXES)
        )
    good, summary = folder.checked(), folder.summary
    present = {*good, *(bad.file for bad in summary.invalid)}
    gone = [old.key for old in stored if _MARK in old.metadata and old.key not in present]
    summary.files, summary.deleted = len(good), len(gone)
    for bad in summary.invalid:
        click.echo(printable(f"{bad.file}: {bad.cause}"), err=True)
    failed = bool(summary.invalid) and not options.skip_invalid
    if not failed and not options.dry_run:
        folder.write(good, gone)
    if options.as_json:
        print_json(summary)
    else:
        for line in _lines(summary, acting, failed):
            click.echo(printable(line))
    if failed:
        sys.exit(1)


class _Folder:
    def __init__(self, path: Path, acting: Acting, options: FolderOptions) -> None:
        self._acting, self._options, self._settings = acting, options, settings()
        self.name = normalize("NFC", (options.name or path.resolve().name).strip("/"))
        found = folders.listing(path)
        self.files = {f"{self.name}/{within}": file for within, file in found.files.items()}
        self.summary = FolderSummary("documents", left_out=dict(found.left_out))
        self._mark = _mark_of(self.name if options.name else str(path.resolve()))

    def stored(self) -> list[Document]:
        """Many folders are called `docs`, and one must not replace another unasked."""
        stored = [old for old in self._owned() if old.key.startswith(f"{self.name}/")]
        # A folder with the --name team/docs is not a part of one with the --name team.
        stored = [old for old in stored if not self._is_of_a_longer_name(old)]
        if not self._options.name and any(old.metadata.get(_MARK) != self._mark for old in stored):
            raise ValidationError(
                f"there are documents under {self.name}/ that are not from this folder. To keep "
                f"them, give this one another --name. To replace them, give --name {self.name}"
            )
        return stored

    def checked(self) -> list[str]:
        """The keys of the files that can be stored."""
        good = []
        for key in self.files:
            try:
                check_header("its path", key, self._settings.limits)
                if (document := self._document(key)) is None:
                    self.summary.left_out["empty"] = self.summary.left_out.get("empty", 0) + 1
                else:
                    check(document, self._settings.limits)
                    good.append(key)
            except ValidationError as error:
                shown = key.encode(errors="replace").decode()
                self.summary.invalid.append(BadFile(shown, str(error)))
        return good

    def write(self, keys: list[str], gone: list[str]) -> None:
        summary, run = self.summary, self._acting.runner.run
        with progress_bar() as bar:
            task = bar.add_task("documents", total=len(keys) + len(gone))
            for key in keys:
                try:
                    if document := self._document(key):
                        change = run(documents.put, key, document)
                        summary.imported += bool(change.added or change.removed)
                        summary.skipped += not (change.added or change.removed)
                        summary.withheld += change.withheld
                        summary.masked += change.masked
                except ValidationError as error:
                    raise error.within(key) from None
                bar.advance(task)
            for key in gone:
                run(documents.delete, key, Owned())
                bar.advance(task)
        summary.written = True

    def _document(self, key: str) -> NewDocument | None:
        # As JSON, a text can take twice its bytes.
        most_bytes = self._settings.max_request_bytes // 2
        text = folders.text_of(self.files[key], self._options.encoding, most_bytes)
        if not text.strip():
            return None
        document = NewDocument(text=text, metadata={_MARK: self._mark})
        if self._acting.scope.user_id is None:
            document.visibility = "public"
        return document

    def _owned(self) -> Iterator[Document]:
        query, scope = DocumentQuery(limit=1000), self._acting.scope
        while True:
            page = self._acting.runner.run(documents.query, query)
            for old in page.items:
                if (old.user_id, old.agent_id) == (scope.user_id, scope.agent_id):
                    yield old
            if page.next_cursor is None:
                return
            query = DocumentQuery(limit=1000, cursor=page.next_cursor)

    def _is_of_a_longer_name(self, document: Document) -> bool:
        key, mark = document.key, document.metadata.get(_MARK)
        ends = (end for end in range(len(self.name) + 1, len(key)) if key[end] == "/")
        return any(_mark_of(key[:end]) == mark for end in ends)


def _mark_of(name_or_path: str) -> str:
    """A hash, so that a team is not shown where the folder is."""
    return sha256(name_or_path.encode(errors="replace")).hexdigest()[:12]


def _lines(summary: FolderSummary, acting: Acting, failed: bool) -> list[str]:
    if failed:
        bad = len(summary.invalid)
        return [f"Nothing was written. Invalid files: {bad}. Mend them, or use --skip-invalid."]
    whose = f"Documents for {acting.scope.user_id or 'everyone'}."
    if summary.written:
        done = f"New or changed: {summary.imported}. Unchanged: {summary.skipped}. Deleted:"
    else:
        done = f"Would send: {summary.files}. Would delete:"
    counts = {
        "Passages that stay forgotten or erased": summary.withheld,
        "Secrets masked": summary.masked,
        "Invalid": len(summary.invalid),
        **{f"Left out ({reason})": count for reason, count in summary.left_out.items()},
    }
    more = (f"{what}: {count}." for what, count in counts.items() if count)
    return [f"{whose} {done} {summary.deleted}.", *more]
