"""Read calibration."""

from collections import defaultdict
from collections.abc import Iterable

from ledger.domain import calibration as formulas
from ledger.domain.calibration import Tally
from ledger.projections.calibration import Cell, read_cells
from ledger.service.use_cases import reads
from ledger.store.view import View
from ledger.wire.calibration import Calibration, CalibrationQuery


@reads()
def measure(view: View, query: CalibrationQuery) -> Calibration:
    """Measure how often decisions were right, against how sure they were."""
    cells = read_cells(view, question=query.question, policy=query.policy, user_id=query.user_id)
    return formulas.calibration(grid_of(cells), query.bins)


def grid_of(cells: Iterable[Cell]) -> dict[int, Tally]:
    """One tally for each hundredth of confidence."""
    parts: dict[int, list[Tally]] = defaultdict(list)
    for cell in cells:
        parts[cell.hundredth].append(cell.tally)
    return {hundredth: formulas.total(tallies) for hundredth, tallies in parts.items()}
