"""Where an interval ends."""

import pytest

from ledger.domain.core import validity
from ledger.wire.errors import ValidationError
from ledger.wire.time import Time

JULY = Time.of("2026-07-01T00:00:00Z")


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ("2026-06-30", "2026-07-01T00:00:00Z"),
        ("2026-06-30T00:00:00Z", "2026-06-30T00:00:00Z"),
        ("9999-12-31", "9999-12-31T23:59:59.999999Z"),
    ],
)
def test_a_date_alone_includes_its_day_and_a_time_is_exact(given, meant):
    assert validity.end_meant(Time.of(given)) == Time.of(meant)


@pytest.mark.parametrize(
    ("end", "by_date", "next_start", "hands_over"),
    [
        (None, False, "2026-08-01", True),
        (JULY, True, "2026-06-30T09:00:00Z", True),
        (JULY, False, "2026-06-30T09:00:00Z", False),
        (JULY, True, "2026-06-29T23:59:59Z", False),
        (JULY, True, "2026-08-01", False),
    ],
)
def test_only_an_open_end_or_a_last_day_yields_to_the_next_value(
    end, by_date, next_start, hands_over
):
    start = Time.of(next_start)
    assert validity.end_before(end, by_date, start) == (start if hands_over else end)


def test_only_an_end_at_midnight_has_a_last_day():
    assert validity.last_day(JULY) == Time.of("2026-06-30")
    assert validity.last_day(Time.of("2026-07-01T12:00:00Z")) is validity.last_day(None) is None


@pytest.mark.parametrize("end", [JULY, Time.of("2026-06-01")])
def test_an_interval_ends_after_it_starts(end):
    with pytest.raises(ValidationError, match="valid_to"):
        validity.require_interval(JULY, end)
