from tests.cases import MARKER, Call


def populate(_world):
    """Calibration and the reflex policy read the decisions that the core's case records."""


CALLS = {
    "GET /v1/calibration/estimate": Call(
        given=lambda _ids: {"question": MARKER, "confidence": 0.8}
    ),
    "GET /v1/calibration/series": Call(),
    "GET /v1/decisions.csv": Call(),
    "GET /v1/reflex-policy": Call(),
}
