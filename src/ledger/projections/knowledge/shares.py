"""Shares of knowledge objects."""

from ledger.domain.core.scope import USER_PREFIX
from ledger.domain.knowledge import shares
from ledger.store.db.sql import TEXT
from ledger.store.models.projection import Projection
from ledger.store.models.records import Column, RecordTable, Reference
from ledger.store.models.rows import Rows
from ledger.store.models.view import View
from ledger.wire.shares import Share

SHARES = RecordTable(
    kind="share",
    name="shares",
    state=Share,
    prefix="shr",
    events=[shares.ShareGranted, shares.ShareRevoked],
    evolve=shares.evolve,
    columns=[
        # As a subject, so that erasing the recipient takes the share.
        Column("recipient", TEXT, value=lambda share: USER_PREFIX + share.recipient),
        Column("revoked", value=lambda share: int(share.revoked_at is not None)),
    ],
    indexes={"recipient": ("recipient", "until")},
    subjects=["recipient"],
    references=[Reference("ko_id", "quotes")],
)
PROJECTION = Projection("shares", version=1, records=[SHARES])


def in_force(view: View, recipient: str | None = None) -> Rows[Share]:
    return view.rows(SHARES).where(recipient=recipient and USER_PREFIX + recipient, revoked=0)
