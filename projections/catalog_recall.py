from ledger.projections import embeddings, memories
from ledger.store.projection import Projection

PROJECTIONS: list[Projection] = [memories.PROJECTION, embeddings.PROJECTION]
