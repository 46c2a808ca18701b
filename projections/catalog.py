"""Every read model. A new one is one file and one line here."""

from ledger.projections import (
    beliefs,
    calibration,
    catalog_audit,
    catalog_knowledge,
    catalog_people,
    catalog_recall,
    imports,
    predicates,
    signals,
)
from ledger.store.projection import Catalog

CATALOG = Catalog(
    projections=[
        beliefs.PROJECTION,
        predicates.PROJECTION,
        signals.PROJECTION,
        calibration.PROJECTION,
        imports.PROJECTION,
        *catalog_audit.PROJECTIONS,
        *catalog_knowledge.PROJECTIONS,
        *catalog_people.PROJECTIONS,
        *catalog_recall.PROJECTIONS,
    ],
    log_events=catalog_audit.LOG_EVENTS,
)
