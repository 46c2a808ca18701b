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
from ledger.service.beliefs import beliefs
from ledger.service.conversations import messages
from ledger.service.corrections import corrections
from ledger.service.memories import memories
from ledger.service.operations import status
from ledger.service.search import context as contexts
from ledger.service.search import recall as search
from ledger.wire.common import Past
from ledger.wire.context import ContextQuery
from ledger.wire.conversations import Message, NewMessages
from ledger.wire.corrections import Forgetting, NewCorrection
from ledger.wire.errors import ValidationError
from ledger.wire.memories import Memory, NewMemory
from ledger.wire.recall import RecallQuery
from ledger.wire.secret_patterns import MARK
from ledger.wire.secrets import mask

_RECALL_BYTES = 8000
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
    ids = _listed([memory.id for memory in stored])
    said = f"Remembered as {ids}" + (f" [{one_line(project)}]." if project else ".")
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
    run = session.runner.run
    value = _value_like(run(beliefs.get, id, Past()).value, text) if id.startswith("bel_") else text
    try:
        done = run(corrections.correct, NewCorrection(id=id, value=value, changed=changed))
    except ValidationError as error:
        raise ValidationError(error.cause, field="text") from None
    said = f"{'Changed' if changed else 'Corrected'}: {id} is replaced by {done.id}."
    if done.id == id:
        said = f"Confirmed: {id} has that value already."
    if done.standing:
        others = _listed([belief.id for belief in done.standing])
        said = f"Another owner's copy still says otherwise: {others}. {said}"
    return said


@tool("Forget", "removes", has_state=False)
def forget(session: Session, id: IdArgument) -> str:
    """Retract a fact, memory or relationship, with the turns and replies that say it. It leaves
    recall and context, but is not erased from the audit log."""
    gone = session.runner.run(corrections.forget, Forgetting(id=id))
    others = [name for name in (*gone.facts, *gone.memories, *gone.relationships) if name != id]
    what = f"{id}, and with it {_listed(others)}" if others else id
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
    """As the user's message, which the extractor reads. A message has no pin.

    Its new id says that it is no resend, even if the same words were stored or forgotten before.
    """
    if memory.pinned:
        if session.settings.mask_secrets:
            memory.content, _count = mask(memory.content)
        return [session.runner.run(memories.create, memory)]
    said = Message(role="user", content=memory.content, id=str(uuid4()))
    asked = NewMessages(messages=[said], project=memory.project)
    return session.runner.run(messages.add, asked).items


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


def _listed(ids: list[str]) -> str:
    more = f" and {len(ids) - _NAMED_IDS} more" if len(ids) > _NAMED_IDS else ""
    return ", ".join(ids[:_NAMED_IDS]) + more


TOOLS = [remember, recall, context, correct, forget]
