"""Chat messages, as agents send them."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from ledger.wire.common import Id, Input, Json, Name, Owned, Paged, Position
from ledger.wire.intake import IntakeItem
from ledger.wire.memories import Memory
from ledger.wire.time import Time

MOST_MESSAGES = 10_000
MOST_EVIDENCE = 1000

MessageRole = Literal["user", "assistant", "system", "developer", "tool", "function"]
Content = str | dict[str, Json] | list[str | dict[str, Json]] | None
_ANY_LENGTH = Meta(extra={"any_length": True})


class Message(Input, kw_only=True):
    """One message of a chat.

    `content` is text, a part, or a list of parts, whose text counts. Tool calls are not stored.

    In a group chat, `user_id` names the owner of this message.

    An assistant's message may say what it came from. `evidence` has the ids of the records that
    its `model` was given, and `seen_position` is the log's position when they were read.
    """

    role: MessageRole
    content: Annotated[Content, _ANY_LENGTH] = None
    id: Name | None = None
    name: Name | None = None
    occurred_at: Time | None = None
    user_id: Name | None = None
    tool_calls: Annotated[Json, _ANY_LENGTH] = None
    tool_call_id: str | None = None
    evidence: Annotated[list[Id], Meta(extra={"most": MOST_EVIDENCE})] | None = None
    seen_position: Position | None = None
    model: Name | None = None


class NewMessages(Owned, kw_only=True):
    """Up to 10,000 messages, oldest first. Those that the thread already has are skipped."""

    messages: Annotated[list[Message], Meta(extra={"most": MOST_MESSAGES})]
    thread: Name | None = None
    wait: bool = False
    extract: bool = True
    project: Name | None = None
    metadata: dict[str, Json] = field(default_factory=dict)


class Added(Struct, frozen=True):
    """What adding messages did.

    `items` are the new memories, and `skipped` counts the messages that made none.

    `masked` counts the passwords, keys and card numbers that were masked in the messages.
    `evidence_dropped` counts the cited ids that name no record in the caller's scope.
    """

    items: list[Memory]
    skipped: int
    extraction: Literal["off", "pending", "done", "failed"] = "off"
    facts: list[IntakeItem] = field(default_factory=list)
    masked: int = 0
    evidence_dropped: int = 0


class ThreadQuery(Paged, kw_only=True):
    """A request for a thread's turns.

    For a thread with several users, name one or set `all_users`.
    """

    thread: Name
    all_users: bool = False
