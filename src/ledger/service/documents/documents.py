"""Store, list and delete documents."""

from typing import Annotated

from msgspec import Meta
from msgspec.structs import asdict, replace

from ledger.domain.core.copies import check_copies
from ledger.domain.documents import documents as rules
from ledger.domain.documents.sections import passages_of
from ledger.projections.documents import documents as model
from ledger.projections.importing import imports
from ledger.projections.memories.memories import MEMORIES
from ledger.service.engine.callers import Caller
from ledger.service.engine.ledger import Ledger
from ledger.service.engine.tasks import task
from ledger.service.engine.use_cases import Reply, reads, serves, writes
from ledger.service.engine.write import Write
from ledger.service.memories.memories import defaults_of
from ledger.store.models.view import View
from ledger.wire import endpoints
from ledger.wire.common import Owned, Page
from ledger.wire.documents import Document, DocumentChange, DocumentQuery, NewDocument
from ledger.wire.errors import NotFoundError, ValidationError
from ledger.wire.memories import Memory
from ledger.wire.secrets import mask

MOST_PASSAGES = 10_000


class _Split(NewDocument, kw_only=True):
    passages: Annotated[list[str], Meta(extra={"most": MOST_PASSAGES})]


@serves(endpoints.DOCUMENTS_PUT)
@task("writer")
def put(ledger: Ledger, caller: Caller, key: str, command: NewDocument) -> Reply[DocumentChange]:
    """Store a document as passages, in place of its owner's document with this key."""
    text, masked = mask(command.text) if ledger.settings.mask_secrets else (command.text, 0)
    if not (passages := passages_of(text)):
        raise ValidationError("must not be blank", field="text")
    if len(passages) > MOST_PASSAGES:
        raise ValidationError(f"has over {MOST_PASSAGES:,} passages, the limit", field="text")
    split = _Split(**asdict(replace(command, text=text)), passages=passages)
    stored = ledger.run(caller, _store, key, split)
    return replace(stored, value=replace(stored.value, masked=masked))


@serves(endpoints.DOCUMENTS_QUERY)
@reads()
def query(view: View, query: DocumentQuery) -> Page[Document]:
    """List the documents, the last to gain a passage first."""
    return model.page(view, query)


@serves(endpoints.DOCUMENTS_DELETE)
@writes("documents.delete")
def delete(write: Write, key: str, command: Owned) -> DocumentChange:
    """Take a document's passages out of every list and recall. The log keeps them."""
    held = model.passages(write.view(), write.scope.owner_for(command), key)
    if not (standing := [passage for passage in held if passage.status == "active"]):
        raise NotFoundError(f"this owner has no document with the key {key}")
    _remove(write, standing)
    return DocumentChange(key=key, removed=len(standing))


@writes("documents.put")
def _store(write: Write, key: str, command: _Split) -> DocumentChange:
    view, owner = write.view(), write.scope.owner_for(command)
    held = model.passages(view, owner, key)
    import_keys = {rules.import_key_of(owner, key, text): text for text in command.passages}
    barred = {import_keys[erased] for erased in imports.erased(view, list(import_keys))}
    barred |= {passage.content for passage in held if passage.status != "active"}
    standing = [passage for passage in held if passage.status == "active"]
    as_sent = {old.content: old.id for old in standing if rules.is_as_sent(old, key, command)}
    kept = {as_sent[text] for text in command.passages if text in as_sent}
    new = [text for text in command.passages if text not in as_sent and text not in barred]
    limit_bytes = write.settings.max_request_bytes
    check_copies("metadata", command.metadata, len(new), "passage", limit_bytes)
    _remove(write, [passage for passage in standing if passage.id not in kept])
    defaults, mint = defaults_of(write.settings), write.mint(MEMORIES)
    for text in new:
        write.emit([rules.record(text, key, command, owner, defaults, write.now, mint)])
    return DocumentChange(
        key=key,
        added=len(new),
        unchanged=len(kept),
        removed=len(standing) - len(kept),
        withheld=len(command.passages) - len(new) - len(kept),
    )


def _remove(write: Write, passages: list[Memory]) -> None:
    for passage in passages:
        write.unit(MEMORIES).want_record(passage.position)
    write.emit(rules.remove(passages))
