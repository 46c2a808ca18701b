"""Users' profiles, and finding a user by id, email address or ORCID iD."""

from ledger.domain.core.scope import WHOLE_TENANT
from ledger.domain.people import profiles as rules
from ledger.domain.people.signals import require_user
from ledger.projections.audit.holds import HOLDS
from ledger.projections.people.profiles import BY_EMAIL, BY_ORCID, BY_USER, PROFILES
from ledger.service.engine.use_cases import reads, serves, writes
from ledger.service.engine.write import Write
from ledger.store.models.unit_of_work import Lookup
from ledger.store.models.view import View
from ledger.wire import endpoints
from ledger.wire.common import Page
from ledger.wire.errors import ConflictError
from ledger.wire.profiles import Profile, ProfileChange, ProfileQuery


@serves(endpoints.USERS_SET_PROFILE)
@writes("users.set_profile", role="admin")
def set_profile(write: Write, command: ProfileChange) -> Profile:
    """Set a user's email address and ORCID iD. Each is unique in the tenant."""
    user_id = require_user(command.user_id or write.scope.user_id)
    profile = _find(write, BY_USER, user_id)
    event = rules.change(command, user_id, profile, write.mint(PROFILES))
    if event is None:
        assert profile is not None
        return profile
    for field, lookup, value in ("email", BY_EMAIL, event.email), ("orcid", BY_ORCID, event.orcid):
        holder = _find(write, lookup, value)
        if holder is not None and holder.user_id != user_id:
            raise ConflictError("belongs to another user", field=field)
    write.emit([event])
    return write.written(PROFILES, event.id)


@serves(endpoints.USERS_PROFILES)
@reads()
def profiles(view: View, query: ProfileQuery) -> Page[Profile]:
    """List users' profiles, or find one by user, email address or ORCID iD."""
    rows = view.rows(PROFILES).where(
        user_id=query.user_id,
        email=rules.require_email(query.email),
        orcid=rules.require_orcid(query.orcid),
    )
    return rows.page(query.cursor, query.limit)


def profile_of(view: View, user_id: str) -> Profile | None:
    return view.rows(PROFILES).where(user_id=user_id).first()


def resolve_user(write: Write, reference: str) -> str | None:
    """The user whom an email address, ORCID iD or user id names, in any scope of the tenant.

    Users need no registration, so any other text is a user id. An address that no profile has is
    one only if a user with that id owns a record; else it names nobody.
    """
    email, orcid = rules.as_email(reference), rules.as_orcid(reference)
    if email is None and orcid is None:
        return reference
    profile = _find(write, BY_EMAIL, email) or _find(write, BY_ORCID, orcid)
    if profile is not None:
        return profile.user_id
    view = write.view(WHOLE_TENANT)
    return reference if profile_of(view, reference) or has_history(view, reference) else None


def has_history(view: View, user_id: str) -> bool:
    """Whether the user owns any record in view, other than a profile or a hold on them."""
    tables = (table for table in view.catalog.tables if table not in (PROFILES, HOLDS))
    return any(
        view.rows(table).where(user_id=user_id).values(table.c.record, limit=1) for table in tables
    )


def _find(write: Write, lookup: Lookup[Profile], value: str | None) -> Profile | None:
    found = [] if value is None else write.unit(PROFILES).find(lookup, (value,))
    return found[0] if found else None
