"""Read calibration."""

from ledger.domain.decisions import calibration as formulas
from ledger.projections.decisions.calibration import by_period, by_question
from ledger.service.engine.use_cases import reads, serves
from ledger.store.models.rows import read_cursor, write_cursor
from ledger.store.models.view import View
from ledger.wire import endpoints
from ledger.wire.calibration import (
    Calibration,
    CalibrationBucket,
    CalibrationQuery,
    CalibrationSeriesQuery,
)
from ledger.wire.common import Page


@serves(endpoints.CALIBRATION)
@reads()
def measure(view: View, query: CalibrationQuery) -> Calibration:
    """Measure how often decisions were right, against how sure they were."""
    grids = by_question(view, query, formulas.cells_per_bin(query.bins))
    return formulas.calibration(formulas.pooled(grids.values()), query.bins)


@serves(endpoints.CALIBRATION_SERIES)
@reads()
def series(view: View, query: CalibrationSeriesQuery) -> Page[CalibrationBucket]:
    """Measure calibration by period of `decided_at`, in UTC. Empty periods are left out."""
    grids, has_more = by_period(view, query, read_cursor(query.cursor)[0] if query.cursor else None)
    items = [formulas.bucket(start, grid, query.bins) for start, grid in grids.items()]
    return Page(items, write_cursor(items[-1].start.micros) if has_more else None)
