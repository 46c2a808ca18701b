"""The last checkpoint, without signing a new one."""

from msgspec import Struct

from ledger.audit.notes import Checkpoint
from ledger.service.engine.use_cases import reads
from ledger.store.log import origins
from ledger.store.models.view import View


class LastCheckpoint(Struct, frozen=True):
    note: str
    size: int
    verifier_key: str


@reads("auditor", whole_tenant=True)
def last(view: View) -> LastCheckpoint | None:
    """Read the checkpoint that was signed last, if any."""
    known = origins.find(view.connection, view.head.tenant_id)
    if known is None or known.checkpoint is None:
        return None
    size = Checkpoint.parse(known.checkpoint).size
    return LastCheckpoint(known.checkpoint, size, known.verifier_key)
