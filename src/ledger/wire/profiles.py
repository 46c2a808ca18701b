"""How others can address a user."""

from msgspec import UNSET, UnsetType

from ledger.wire.common import Name, Paged, Record, Scoped


class ProfileChange(Scoped, kw_only=True):
    """A field that is left out stays as it is, and null clears it."""

    email: Name | UnsetType | None = UNSET
    orcid: Name | UnsetType | None = UNSET


class ProfileQuery(Paged, kw_only=True):
    email: Name | None = None
    orcid: Name | None = None


class Profile(Record, frozen=True, kw_only=True):
    """A user's email address and ORCID iD.

    `email` is in lower case. It and `orcid` are each unique in the tenant.
    """

    email: str | None
    orcid: str | None
