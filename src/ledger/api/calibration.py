from ledger.api.routes import Route
from ledger.service import calibration

ROUTES = [
    Route("GET", "/v1/calibration", calibration.measure),
]
