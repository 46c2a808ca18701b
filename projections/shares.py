"""Shares of knowledge objects."""

from ledger.domain import shares
from ledger.domain.scope import USER_PREFIX
from ledger.store.projection import Projection
from ledger.store.records import RecordTable
from ledger.store.rows import Rows
from ledger.store.schema import required
from ledger.store.sql import TEXT
from ledger.store.view import View
from ledger.wire.shares import Share

SHARES = RecordTable(
    kind="share",
    name="shares",
    state=Share,
    prefix="shr",
    events=[shares.ShareGranted, shares.ShareRevoked],
    evolve=shares.evolve,
    # As a subject, so that erasing the recipient takes the share.
    columns=[required("recipient", TEXT), required("revoked")],
    values=lambda share: (USER_PREFIX + share.recipient, int(share.revoked_at is not None)),
    indexes={"recipient": ("recipient", "until")},
    subjects=["recipient"],
    links=lambda share: [(share.ko_id, "quotes")],
)
PROJECTION = Projection("shares", version=1, records=[SHARES])


def in_force(view: View, recipient: str | None = None) -> Rows[Share]:
    return view.rows(SHARES).where(recipient=recipient and USER_PREFIX + recipient, revoked=0)
