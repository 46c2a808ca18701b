"""Letting one other user read a knowledge object."""

from typing import Annotated

from msgspec import Meta

from ledger.wire.common import Name, Record, Scoped
from ledger.wire.time import Time


class NewShares(Scoped, kw_only=True):
    """Knowledge objects, to be shared with someone.

    `recipient` is a user's id, email or ORCID. `ko_hashes` may also hold ids.
    """

    recipient: Name
    ko_hashes: Annotated[list[Name], Meta(min_length=1)]


class ShareRevocation(Scoped, kw_only=True):
    """A request to stop sharing. Without `ko_hashes`, all that is shared with the recipient."""

    recipient: Name
    ko_hashes: list[Name] | None = None


class Share(Record, frozen=True, kw_only=True):
    """One knowledge object that is shared with one recipient.

    It is of one value. A value that replaces that one is not shared.
    """

    ko_id: str
    recipient: str
    revoked_at: Time | None = None
