from ledger.projections import memories
from ledger.store.projection import Projection

PROJECTIONS: list[Projection] = [memories.PROJECTION]
