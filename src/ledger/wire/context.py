"""What is known of a user, as text for a prompt."""

from hashlib import sha256
from typing import Annotated, Literal

from msgspec import Meta, Struct

from ledger.wire.common import Name, Past, Text

ContextFormat = Literal["xml", "markdown"]

MOST_DIGESTS = 500
_DIGESTS = rf"^[0-9a-f]{{8}}(-[0-9a-f]{{8}}){{0,{MOST_DIGESTS - 1}}}(?!\n)$"
TurnDigests = Annotated[str, Meta(pattern=_DIGESTS)]


def turn_digest(text: str) -> str:
    """How a request names a turn that it already has: the start of the SHA-256 of its text."""
    return sha256(text.strip(" \t\r\n").encode(errors="replace")).hexdigest()[:8]


class ContextQuery(Past, kw_only=True):
    """A request for a user's context.

    `user_id` is required unless the scope names the user. A token is 3 bytes of UTF-8.

    `without` names turns that the prompt already has, by up to 500 digests joined with "-". A
    digest is the first 8 hex digits of the SHA-256 of a turn's trimmed text.

    With `project`, the records of other projects are left out. Those that have none stay.
    """

    format: ContextFormat = "xml"
    query: Text | None = None
    max_tokens: Annotated[int, Meta(ge=16, le=1_000_000)] = 2000
    without: TurnDigests | None = None
    project: Name | None = None


class Context(Struct, frozen=True):
    """What is known of a user, as text for a prompt.

    A decision can cite `ids` as its `evidence` and `position` as its `seen_position`.

    `omitted` counts the records that were left out, and `tokens` is the estimate for `text`.
    `text` holds `standing`, which is the same for every query, and then `relevant`.
    """

    text: str
    ids: list[str]
    position: int
    omitted: int
    tokens: int
    standing: str = ""
    relevant: str = ""
