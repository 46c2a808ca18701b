"""Every read model. A new one is one file and one line here."""

from ledger.domain.erasure import LogErased
from ledger.projections import beliefs, calibration, imports, predicates, signals
from ledger.store.projection import Catalog

CATALOG = Catalog(
    projections=[
        beliefs.PROJECTION,
        predicates.PROJECTION,
        signals.PROJECTION,
        calibration.PROJECTION,
        imports.PROJECTION,
    ],
    log_events=[LogErased],
)
