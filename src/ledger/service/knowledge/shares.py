"""Share knowledge objects with one user of the tenant, and take that back."""

from collections.abc import Sequence

from ledger.domain.core.scope import WHOLE_TENANT, owner_of
from ledger.domain.knowledge import hash_of
from ledger.domain.knowledge.shares import ShareGranted, ShareRevoked
from ledger.projections.knowledge import knowledge
from ledger.projections.knowledge.shares import SHARES, in_force
from ledger.service.engine.use_cases import reads, serves, writes
from ledger.service.engine.write import Write
from ledger.service.knowledge.knowledge import as_user
from ledger.service.people import users
from ledger.store.models.view import View
from ledger.store.tables import keys
from ledger.wire import endpoints
from ledger.wire.beliefs import Belief
from ledger.wire.common import Items, Page, PagedPast
from ledger.wire.errors import ValidationError
from ledger.wire.shares import NewShares, Share, ShareRevocation


@serves(endpoints.SHARES_CREATE)
@writes("shares.create")
def create(write: Write, command: NewShares) -> Items[Share]:
    """Let another user read these knowledge objects. Repeating it changes nothing."""
    view = as_user(write.view(), command)
    objects = _resolve(view, command.ko_hashes)
    recipient = _recipient(write, command.recipient)
    if any(one.user_id == recipient for one in objects):
        raise ValidationError("is the owner", field="recipient")
    shares = {share.ko_id: share for share in in_force(view, recipient).all()}
    for one in objects:
        if one.id not in shares:
            new_id = write.mint(SHARES)()
            granted = ShareGranted(
                id=new_id, owner=owner_of(one), ko_id=one.id, recipient=recipient
            )
            write.emit([granted])
            shares[one.id] = write.written(SHARES, new_id)
    return Items([shares[one.id] for one in objects])


@serves(endpoints.SHARES_REVOKE)
@writes("shares.revoke")
def revoke(write: Write, command: ShareRevocation) -> Items[Share]:
    """End shares with a user, at once. Gives those that were ended."""
    view = as_user(write.view(), command)
    shares = in_force(view, users.resolve_user(write, command.recipient) or command.recipient).all()
    if command.ko_hashes is not None:
        named = {one.id for one in _resolve(view, command.ko_hashes)}
        shares = [share for share in shares if share.ko_id in named]
    write.emit([ShareRevoked(id=share.id, owner=owner_of(share)) for share in shares])
    return Items([write.written(SHARES, share.id) for share in shares])


@serves(endpoints.SHARES_QUERY)
@reads()
def query(view: View, query: PagedPast) -> Page[Share]:
    """List the shares that a user has made and not revoked."""
    return in_force(view).where(user_id=query.user_id).page(query.cursor, query.limit)


def _resolve(view: View, references: Sequence[str]) -> list[Belief]:
    found = knowledge.own_among(view, references)
    own = {name: one for one in found for name in (one.id, hash_of(one))}
    for index, reference in enumerate(references):
        if reference not in own:
            raise ValidationError("not found among your objects", field=f"ko_hashes[{index}]")
    return list({own[reference].id: own[reference] for reference in references}.values())


def _recipient(write: Write, reference: str) -> str:
    """A mistyped name must not wait for whoever takes it later."""
    user_id = users.resolve_user(write, reference) or reference
    view = write.view(WHOLE_TENANT)
    if not (
        keys.any_bound_to(view.connection, view.head.tenant_id, user_id)
        or users.profile_of(view, user_id)
        or users.has_history(view, user_id)
    ):
        raise ValidationError("no user has this id, email or ORCID", field="recipient")
    return user_id
