"""Documents, which are stored as memories: one for each passage."""

from typing import Annotated

from msgspec import Meta, Struct, field

from ledger.wire.common import Json, Name, Owned, Paged, Text, Visibility
from ledger.wire.time import Time

Url = Annotated[str, Meta(min_length=1, max_length=2000)]


class NewDocument(Owned, kw_only=True):
    """A document's whole text, as Markdown or plain text.

    With no user and `visibility: "public"`, it is tenant knowledge.
    """

    text: Annotated[Text, Meta(extra={"any_length": True})]
    title: Name | None = None
    url: Url | None = None
    project: Name | None = None
    metadata: dict[str, Json] = field(default_factory=dict)
    visibility: Visibility = "private"


class DocumentQuery(Paged, kw_only=True):
    project: Name | None = None


class Document(Struct, frozen=True, kw_only=True):
    """The passages that one owner has under one key.

    `updated_at` is when the newest of them was stored.
    """

    key: str
    title: str | None
    url: str | None
    user_id: str | None
    agent_id: str | None
    project: str | None
    metadata: dict[str, Json]
    visibility: Visibility
    passages: int
    updated_at: Time


class DocumentChange(Struct, frozen=True, kw_only=True):
    """What a write did to a document's passages.

    withheld: those that were not stored, because they have been retracted, forgotten or erased.
    masked: the secrets in the text.
    """

    key: str
    added: int = 0
    unchanged: int = 0
    removed: int = 0
    withheld: int = 0
    masked: int = 0
