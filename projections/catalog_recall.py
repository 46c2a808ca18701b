from ledger.store.projection import Projection

PROJECTIONS: list[Projection] = []
