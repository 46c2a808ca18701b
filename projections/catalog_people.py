from ledger.projections import profiles

PROJECTIONS = [profiles.PROJECTION]
