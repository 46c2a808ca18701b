"""Legal holds, standing and released."""

from ledger.domain.audit import holds
from ledger.store.db.sql import TEXT
from ledger.store.models.projection import Projection
from ledger.store.models.records import Column, RecordTable
from ledger.wire.holds import Hold

HOLDS = RecordTable(
    kind="hold",
    name="holds",
    state=Hold,
    prefix="hld",
    events=[holds.HoldPlaced, holds.ErasureDeferred, holds.HoldReleased],
    evolve=holds.evolve,
    columns=[
        Column("subject", TEXT, optional=True),
        Column("released", value=lambda hold: int(hold.released_at is not None)),
    ],
    indexes={"subject": ("subject",), "released": ("released", "until", "record")},
    subjects=["subject"],
    confidential=True,  # Telling someone of a legal hold may defeat it.
)
PROJECTION = Projection("holds", version=1, records=[HOLDS])
