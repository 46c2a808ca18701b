"""A user's email address and ORCID iD, each with one spelling."""

import re

from msgspec import UNSET
from msgspec.structs import replace

from ledger.domain.core.events import Entry, Event
from ledger.domain.core.scope import Owner
from ledger.domain.ids import Mint
from ledger.wire.errors import ValidationError
from ledger.wire.profiles import Profile, ProfileChange

_EMAIL = re.compile(r"[^\s@<>,;]+@[^\s@<>,;]+")
_ORCID = re.compile(
    r"(?:(?:https?://)?orcid\.org/)?(\d{4})-?(\d{4})-?(\d{4})-?(\d{3}[\dX])",
    re.ASCII | re.IGNORECASE,
)


class ProfileChanged(Event, kw_only=True):
    """The event that changes a profile. It states the whole profile."""

    TYPE = "profile.changed"

    email: str | None = None
    orcid: str | None = None


class ProfileCreated(ProfileChanged, kw_only=True):
    TYPE = "profile.created"
    STARTS_RECORD = True


def as_email(text: str) -> str | None:
    address = text.strip().lower()
    return address if _EMAIL.fullmatch(address) else None


def as_orcid(text: str) -> str | None:
    """The iD as 0000-0002-1825-0097, if its check character (ISO 7064, MOD 11-2) is right."""
    match = _ORCID.fullmatch(text.strip())
    if match is None:
        return None
    groups = [group.upper() for group in match.groups()]
    total = 0
    for digit in "".join(groups)[:-1]:
        total = (total + int(digit)) * 2
    return "-".join(groups) if groups[-1][-1] == "0123456789X"[(12 - total) % 11] else None


def require_email(text: str | None) -> str | None:
    if text is not None and as_email(text) is None:
        raise ValidationError("is not an email address", field="email")
    return text and as_email(text)


def require_orcid(text: str | None) -> str | None:
    if text is not None and as_orcid(text) is None:
        raise ValidationError("is not an ORCID iD, or has a mistyped digit", field="orcid")
    return text and as_orcid(text)


def change(
    command: ProfileChange, user_id: str, profile: Profile | None, mint: Mint
) -> ProfileChanged | None:
    before = (profile.email, profile.orcid) if profile else (None, None)
    email = before[0] if command.email is UNSET else require_email(command.email)
    orcid = before[1] if command.orcid is UNSET else require_orcid(command.orcid)
    if profile is None:
        return ProfileCreated(id=mint(), owner=Owner(user_id), email=email, orcid=orcid)
    if (email, orcid) == before:
        return None
    return ProfileChanged(id=profile.id, owner=Owner(user_id), email=email, orcid=orcid)


def evolve(profile: Profile | None, entry: Entry) -> Profile:
    event = entry.event
    assert isinstance(event, ProfileChanged)
    if profile is None:
        return Profile(**entry.record_fields(), email=event.email, orcid=event.orcid)
    return replace(profile, email=event.email, orcid=event.orcid)
