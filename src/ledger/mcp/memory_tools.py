"""Five tools over the records that the API reads and writes. They need no state."""

import json
from contextlib import suppress
from typing import Annotated
from uuid import uuid4

from pydantic import Field

from ledger.domain.core.likeness import as_text
from ledger.domain.knowledge.briefings import one_line
from ledger.mcp.hit_lines import listing
from ledger.mcp.sessions import Session
from ledger.mcp.tools import RecordId, Word, about, tool
from ledger.service.beliefs import beliefs, relationships
from ledger.service.conversations import messages
from ledger.service.memories import memories
from ledger.service.operations import status
from ledger.service.search import context as contexts
from ledger.service.search import recall as search
from ledger.wire.beliefs import Retraction, Supersession
from ledger.wire.common import Past, Scoped
from ledger.wire.context import ContextQuery
from ledger.wire.conversations import Message, NewMessages
from ledger.wire.errors import ConflictError, ForbiddenError, NotFoundError, ValidationError
from ledger.wire.memories import Memory, MemoryRetraction, NewMemory
from ledger.wire.recall import RecallQuery
from ledger.wire.relationships import (
    NewRelationship,
    Relationship,
    RelationshipEnd,
    RelationshipRetraction,
)
from ledger.wire.secret_patterns import MARK
from ledger.wire.secrets import mask

_RECALL_BYTES = 8000
_QUOTED_CHARACTERS = 200
_SHAPE_CHARACTERS = 1500
_NAMED_IDS = 20

IdArgument = Annotated[RecordId, about("From recall or remember.")]


@tool("Remember", "adds", has_state=False)
def remember(
    session: Session,
    text: Annotated[Word, about("One fact that stands alone, in the user's words. No secrets.")],
    project: Annotated[str | None, about("The project that it is about, if any.")] = None,
    pinned: Annotated[bool, about("Put it first in every context.")] = False,
) -> str:
    """Store a fact, preference or decision for later conversations. If it changes something that
    is stored, use correct."""
    if not text.strip():
        raise ValidationError("is blank", field="text")
    project = session.home_project if project is None else project or None
    stored = _store(session, NewMemory(content=text, project=project, pinned=pinned))
    said = f"Remembered as {_ids(stored)}" + (f" [{one_line(project)}]." if project else ".")
    is_masked = any(MARK in memory.content for memory in stored)
    return said + (f" A secret is not kept: it reads {MARK}." if is_masked else "")


@tool("Search all memory", "reads", has_state=False)
def recall(
    session: Session,
    query: Annotated[Word, about("Keywords or a question.")],
    limit: Annotated[int, Field(ge=1, le=100)] = 10,
    project: Annotated[str | None, about("Only this project. By default, all.")] = None,
) -> str:
    """Search the user's facts, memories and relationships, whichever app wrote them. Best first.
    What is marked outdated holds no longer, and what is doubted or contested needs checking."""
    asked = RecallQuery(query=query, limit=limit, project=project or None, reinforce=False)
    hits = session.runner.run(search.recall, asked).items
    return listing(hits, _RECALL_BYTES) or nothing_found(session)


@tool("Load context", "reads", has_state=False)
def context(
    session: Session,
    query: Annotated[str | None, about("What the conversation is about.")] = None,
    max_tokens: Annotated[int, Field(ge=16, le=8000)] = 2000,
) -> str:
    """Load what is known of the user, pinned things first. Call it when a conversation starts."""
    asked = ContextQuery(format="markdown", query=query or None, max_tokens=max_tokens)
    found = session.runner.run(contexts.build, asked)
    return found.text if found.ids or found.omitted else "Nothing is stored yet."


@tool("Correct", "changes", has_state=False)
def correct(
    session: Session,
    id: IdArgument,
    text: Annotated[
        Word,
        about("A fact's new value alone, a memory's whole new text, or a relationship's new end."),
    ],
    changed: Annotated[bool, about("The old one was true until now, rather than wrong.")] = False,
) -> str:
    """Replace a stored fact, memory or relationship. The old one stays in its history."""
    if not text.strip():
        raise ValidationError("is blank", field="text")
    replace = {"bel": _correct_belief, "mem": _correct_memory, "rel": _correct_relationship}
    return replace[_kind_of(id)](session, id, text, changed)


@tool("Forget", "removes", has_state=False)
def forget(session: Session, id: IdArgument) -> str:
    """Retract a fact with the turns that it came from, a memory with its facts, or a relationship.
    It leaves recall and context, but is not erased from the audit log."""
    run, kind = session.runner.run, _kind_of(id)
    if kind == "bel":
        belief = run(beliefs.retract, id, Retraction(with_turns=True))
        what = f"the fact {_quoted(belief.subject, belief.predicate, as_text(belief.value))}"
        if any(source.startswith("mem_") for source in belief.derived_from):
            what += " and the turns that it came from"
    elif kind == "mem":
        memory = run(memories.retract, id, MemoryRetraction(with_facts=True))
        what = f"the memory {_quoted(memory.content)} and any facts drawn from it"
    else:
        edge = run(relationships.retract, id, RelationshipRetraction())
        said = _quoted(edge.from_subject, edge.relationship_type, edge.to_subject)
        what = f"the relationship {said}"
    return (
        f"Retracted, not erased: {what}. Recall and context no longer show it. The audit log "
        f"keeps the text until an admin erases it, with `ledger erase --id {id}`."
    )


def nothing_found(session: Session) -> str:
    """What to answer when a search has no hits, so that a model does not take it for proof."""
    known = session.runner.run(status.status)
    if known.embedder and known.embedder.state in ("loading", "failed"):
        return f"Nothing found by keyword. Search by meaning is not ready: {known.embedder.reason}."
    return "Nothing found."


def _store(session: Session, memory: NewMemory) -> list[Memory]:
    """As the user's message, which the extractor reads. A message has no pin or tags.

    Its new id says that it is no resend, even if the same words were stored or forgotten before.
    """
    if memory.pinned or memory.tags:
        if session.settings.mask_secrets:
            memory.content, _count = mask(memory.content)
        return [session.runner.run(memories.create, memory)]
    said = Message(role="user", content=memory.content, id=str(uuid4()))
    asked = NewMessages(
        messages=[said],
        project=memory.project,
        metadata=memory.metadata,
        agent_id=memory.agent_id,
        shared=memory.shared,
    )
    return session.runner.run(messages.add, asked).items


def _correct_belief(session: Session, id: str, text: str, changed: bool) -> str:
    run = session.runner.run
    value = _value_like(run(beliefs.get, id, Past()).value, text)
    new = run(beliefs.supersede, id, Supersession(value=value, correction=not changed))
    said = _quoted(new.subject, new.predicate, text)
    return f"{'Changed' if changed else 'Corrected'}: {id} is replaced by {new.id}, {said}."


def _value_like(old: object, text: str) -> object:
    """A number stays one if it can. An object or a list must, since a program reads it."""
    new: object = text
    if not isinstance(old, str):
        with suppress(ValueError, RecursionError):
            new = json.loads(text)
    if isinstance(old, dict | list) and type(new) is not type(old):
        shape = one_line(as_text(old), _SHAPE_CHARACTERS)
        raise ValidationError(f"must be JSON, shaped as the old value: {shape}", field="text")
    return new


def _correct_memory(session: Session, id: str, text: str, _changed: bool) -> str:
    """The new one is stored first, so a failure between the two writes loses nothing."""
    old = session.runner.run(memories.get, id, Scoped())
    _require_replaceable(old)
    new = NewMemory(
        content=text,
        project=old.project,
        pinned=old.pinned,
        tags=list(old.tags),
        metadata=old.metadata,
        agent_id=old.agent_id,
        shared=old.agent_id is None,
    )
    stored = _store(session, new)
    session.runner.run(memories.retract, id, MemoryRetraction())
    return f"Corrected: {id} is replaced by {_ids(stored)}. Any fact drawn from it is doubted."


def _correct_relationship(session: Session, id: str, text: str, changed: bool) -> str:
    run = session.runner.run
    old = run(relationships.get, id, Past())
    _require_replaceable(old)
    if changed and old.valid_to is not None and old.valid_to.micros <= session.clock():
        raise ConflictError(f"{id} has ended already")
    if text == old.to_subject:
        raise ValidationError("is what the relationship ends at already", field="text")
    edge = NewRelationship(
        from_subject=old.from_subject,
        to_subject=text,
        relationship_type=old.relationship_type,
        inverse_type=old.inverse_type,
        metadata=old.metadata,
        agent_id=old.agent_id,
        shared=old.agent_id is None,
    )
    if not changed:
        edge.valid_from, edge.valid_to = old.valid_from, old.valid_to
    new = run(relationships.create, edge)
    if changed:
        run(relationships.end, id, RelationshipEnd())
    else:
        run(relationships.retract, id, RelationshipRetraction())
    said = _quoted(new.from_subject, new.relationship_type, new.to_subject)
    return f"{'Changed' if changed else 'Corrected'}: {id} is replaced by {new.id}, {said}."


def _require_replaceable(old: Memory | Relationship) -> None:
    """Checked first, because the new record is written before the old one is taken back."""
    if old.user_id is None:
        raise ForbiddenError(f"{old.id} is the tenant's, and read-only here")
    if old.status != "active":
        raise ConflictError(f"{old.id} is {old.status}")


def _kind_of(id: str) -> str:
    kind = id.partition("_")[0]
    if kind not in ("bel", "mem", "rel"):
        raise NotFoundError("is not that of a fact, memory or relationship", field="id")
    return kind


def _ids(stored: list[Memory]) -> str:
    more = f" and {len(stored) - _NAMED_IDS} more" if len(stored) > _NAMED_IDS else ""
    return ", ".join(one.id for one in stored[:_NAMED_IDS]) + more


def _quoted(*words: str) -> str:
    return f'"{one_line(" ".join(words), _QUOTED_CHARACTERS)}"'


TOOLS = [remember, recall, context, correct, forget]
