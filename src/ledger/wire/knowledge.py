"""Knowledge objects: what an assistant remembers for its user. Each is a belief."""

from typing import Annotated, Literal

from msgspec import UNSET, Meta, Struct, UnsetType

from ledger.wire.beliefs import Durability
from ledger.wire.common import (
    Fraction,
    Input,
    Json,
    Limit,
    Name,
    Owned,
    PagedPast,
    Past,
    Record,
    Scoped,
    Text,
    Visibility,
)
from ledger.wire.keys import Role
from ledger.wire.time import Time

LEAST_BRIEFING_BYTES = 500

Access = Literal["own", "shared", "public"]


class Signed(Input, kw_only=True):
    """The author's Ed25519 signature of a write. Key and signature are base64.

    `subject` is the spelling that was signed, where that is not in NFC.
    """

    public_key: Name
    signature: Name
    timestamp: Annotated[str, Meta(min_length=1, max_length=64)]
    form: Literal["ledger", "coretx"] = "ledger"
    subject: Text | None = None


class NewKnowledge(Owned, kw_only=True):
    """An upsert: a field that is left out keeps its stored value.

    With `any_project`, the project is no part of the key, and giving another moves the object.
    """

    subject: Name
    predicate: Name
    object_value: Text
    project: Name | UnsetType | None = UNSET
    any_project: bool = False
    ko_type: Name | None = None
    memory_type: Durability | None = None
    tags: list[Name] | None = None
    visibility: Visibility | None = None
    pinned: bool | None = None
    provenance: str | None = None
    confidence: Fraction | None = None
    signed: Signed | None = None


class KnowledgeChange(Scoped, kw_only=True):
    """Attributes to change. A null `project` takes the object out of its project."""

    pinned: bool | None = None
    ko_type: Name | None = None
    memory_type: Durability | None = None
    tags: list[Name] | None = None
    visibility: Visibility | None = None
    project: Name | UnsetType | None = UNSET


class KnowledgeLookup(Past, kw_only=True):
    """A request for one knowledge object.

    Tries `project`, then no project, then what others shared or made public.
    """

    subject: Name
    predicate: Name
    project: Name | None = None
    any_project: bool = False


class KnowledgeQuery(PagedPast, kw_only=True):
    project: Name | None = None
    offset: Annotated[int, Meta(ge=0, le=1_000_000)] = 0


class KnowledgeSearch(Scoped, kw_only=True):
    query: Text
    project: Name | None = None
    limit: Limit = 10
    all_users: bool = False


class BriefingQuery(Scoped, kw_only=True):
    """A request for knowledge objects as text for a prompt.

    `limit` and `max_bytes` never cut what is pinned.

    Objects pinned in other projects are there too, unless `confined`. With `all_kinds`, so are
    the user's notes, and every pinned fact and memory of the user or the tenant.

    The layout `team` has only what other users shared or made public, each with its author.
    """

    project: Name | None = None
    confined: bool = False
    layout: Literal["context", "snapshot", "team"] = "context"
    all_kinds: bool = False
    limit: Limit = 15
    max_bytes: Annotated[int, Meta(ge=LEAST_BRIEFING_BYTES, le=1_000_000)] = 8000
    all_users: bool = False


class KnowledgeObject(Record, frozen=True, kw_only=True):
    """A piece of knowledge, kept under a subject and a predicate.

    `hash` is of its key and value. Unless `access` is own, it is `user_id`'s and read-only.

    `signed_by` is the public key that last signed a write of this value.
    """

    hash: str
    subject: str
    predicate: str
    object_value: str
    project: str | None
    ko_type: str
    memory_type: Durability
    tags: tuple[str, ...]
    visibility: Visibility
    pinned: bool
    provenance: Json
    confidence: float
    signed_by: str | None
    supersedes: str | None
    reinforcements: int
    access: Access


class KnowledgePage(Struct):
    items: list[KnowledgeObject]
    next_cursor: str | None
    total: int


class Briefing(Struct):
    """Markdown, which is empty if there is nothing to say."""

    text: str
    ids: list[str]
    omitted: int


class KnowledgeStats(Struct):
    total: int
    pinned: int
    semantic: int
    projects: dict[str, int]


class Me(Struct):
    """What a request acts as, and whether the ledger masks secrets in its conversations.

    `erased_at` is when this user was last erased. A client should drop what it has from before.
    """

    role: Role
    user_id: str | None
    agent_id: str | None
    email: str | None
    masks_secrets: bool = True
    erased_at: Time | None = None


class Seed(NewKnowledge, kw_only=True):
    """An object found in an old conversation. It holds from `said_at`.

    If `thread` has a turn with this `message_id`, the object is derived from that turn.
    """

    said_at: Time | None = None
    thread: Name | None = None
    message_id: Name | None = None


class Seeds(Scoped, kw_only=True):
    """Objects found in old conversations."""

    items: list[Seed]
    dry_run: bool = False


class Seeded(Struct):
    """What seeding added. `added` has the places in `items` of those that were new."""

    added: list[int]


class SeedRemoval(Scoped, kw_only=True):
    dry_run: bool = False


class Unseeded(Struct):
    """What undoing a seeding took back.

    `turns` counts the transcripts' turns. The facts that were extracted from them go too.
    """

    items: list[KnowledgeObject]
    turns: int = 0


class ProjectSuggestion(Struct):
    """A project for an object that has none, and the words that speak for it."""

    id: str
    subject: str
    predicate: str
    project: str
    words: list[str]
