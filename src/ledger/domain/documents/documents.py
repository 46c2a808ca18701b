"""The rules of documents: which passages a new text adds, leaves alone and removes."""

from collections.abc import Sequence
from hashlib import sha256

from ledger.domain.core.scope import Owner, owner_of
from ledger.domain.core.values import canonical, same
from ledger.domain.documents.passage_events import REMOVED, PassageRecorded
from ledger.domain.ids import Mint
from ledger.domain.memories.memories import Defaults
from ledger.domain.memories.memory_events import MemoryRetracted
from ledger.wire.documents import Document, NewDocument
from ledger.wire.memories import DocumentSource, Memory
from ledger.wire.time import Time


def key_of(memory: Memory) -> str | None:
    """A passage that was retracted stays with its document, so that no resend brings it back."""
    source = memory.document
    return None if source is None or source.removed else source.key


def import_key_of(owner: Owner, key: str, text: str) -> str:
    """Erasing a passage leaves a tombstone of this. Events keep it, so it is a stored format."""
    return sha256(canonical(["passage", owner.user_id, owner.agent_id, key, text])).hexdigest()[:32]


def is_as_sent(passage: Memory, key: str, command: NewDocument) -> bool:
    """Whether it has the attributes that the document now has."""
    return (
        passage.document == DocumentSource(key, command.title, command.url)
        and (passage.project, passage.visibility) == (command.project, command.visibility)
        and same(passage.metadata, command.metadata)
    )


def record(
    text: str,
    key: str,
    command: NewDocument,
    owner: Owner,
    defaults: Defaults,
    now: Time,
    mint: Mint,
) -> PassageRecorded:
    """A passage never fades: it holds for as long as its document has it."""
    return PassageRecorded(
        id=mint(),
        owner=owner,
        import_key=import_key_of(owner, key, text),
        content=text,
        memory_type="semantic",
        importance=float(defaults.importance),
        stability=float(defaults.stability),
        decay_days=None,
        occurred_at=now,
        project=command.project,
        metadata=command.metadata,
        visibility=command.visibility,
        document=DocumentSource(key, command.title, command.url),
    )


def remove(passages: Sequence[Memory]) -> list[MemoryRetracted]:
    return [MemoryRetracted(id=old.id, owner=owner_of(old), reason=REMOVED) for old in passages]


def document_of(newest: Memory, passages: int) -> Document:
    source = newest.document
    assert source is not None
    return Document(
        key=source.key,
        title=source.title,
        url=source.url,
        user_id=newest.user_id,
        agent_id=newest.agent_id,
        project=newest.project,
        metadata=newest.metadata,
        visibility=newest.visibility,
        passages=passages,
        updated_at=newest.occurred_at,
    )
