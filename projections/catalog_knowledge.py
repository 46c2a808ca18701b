from ledger.projections import shares, signing_keys
from ledger.store.projection import Projection

PROJECTIONS: list[Projection] = [shares.PROJECTION, signing_keys.PROJECTION]
