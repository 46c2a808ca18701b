import pytest

from tests.support.decisions import judge

PATH = "/v1/calibration/series"


def counts(api, **query):
    return [(one["start"][:10], one["count"]) for one in api.items(PATH, **query)]


def test_drift_shows_from_one_period_to_the_next(api):
    judge(api, 0.9, right=9, wrong=1, decided_at="2025-01-15")
    judge(api, 0.9, right=5, wrong=5, unresolved=2, decided_at="2025-03-15")
    march, january = api.items(PATH, bucket="month")
    assert (january["start"], january["ece"]) == ("2025-01-01T00:00:00.000000Z", 0)
    assert march == {
        "start": "2025-03-01T00:00:00.000000Z",
        "count": 10,
        "unresolved": 2,
        "brier": 0.41,
        "log_loss": pytest.approx(1.203973, abs=1e-6),
        "ece": 0.4,
        "mean_confidence": 0.9,
        "accuracy": 0.5,
        "accuracy_low": pytest.approx(0.2366, abs=1e-4),
        "accuracy_high": pytest.approx(0.7634, abs=1e-4),
    }
    assert api.get("/v1/calibration", **{"from": "2025-03-01", "to": "2025-04-01"})["ece"] == 0.4


@pytest.mark.parametrize(
    ("bucket", "expected"),
    [
        ("day", [("1970-01-05", 1), ("1970-01-01", 1), ("1969-12-31", 2)]),
        ("week", [("1970-01-05", 1), ("1969-12-29", 3)]),
        ("month", [("1970-01-01", 2), ("1969-12-01", 2)]),
        ("year", [("1970-01-01", 2), ("1969-01-01", 2)]),
    ],
)
def test_periods_follow_the_utc_calendar_on_every_page(api, bucket, expected):
    times = ["1969-12-31T23:59:59.999999Z", "1970-01-01T00:30:00+01:00", "1970-01-01", "1970-01-05"]
    for time in times:
        judge(api, 0.5, right=1, decided_at=time)
    assert counts(api, bucket=bucket) == counts(api, bucket=bucket, limit=1) == expected


def test_the_first_and_last_days_of_the_calendar_have_a_period(api):
    for time in ("0001-01-01", "9999-12-31T23:59:59Z"):
        judge(api, 0.5, right=1, decided_at=time)
    assert counts(api, limit=1) == [("9999-12-27", 1), ("0001-01-01", 1)]


def test_the_series_takes_calibrations_filters(api):
    assert counts(api) == []
    judge(api, 0.5, right=1, decided_at="2025-01-06", policy="old")
    position = api.position
    judge(api, 0.5, right=2, decided_at="2025-01-13", question="other")
    first, second = [("2025-01-06", 1)], [("2025-01-13", 2)]
    assert counts(api, policy="old") == counts(api, to="2025-01-13") == first
    assert counts(api, question="other") == counts(api, **{"from": "2025-01-13"}) == second
    assert counts(api, as_of_position=position) == first
    assert api.get(PATH, 422, cursor="x")["detail"].startswith("cursor: ")
