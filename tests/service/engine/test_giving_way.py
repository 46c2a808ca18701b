"""Work behind the writes rests between its steps, by a clock that only sleeping moves."""

import pytest

from ledger.service.engine import throttle


class Clock:
    now = 100.0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(throttle, "time", clock := Clock())
    return clock


@pytest.mark.parametrize(
    ("worked", "share", "rest"), [(1, 1, 0), (0.01, 0.5, 0.01), (0.03, 0.03, 0.97), (1, 0.03, 3)]
)
def test_a_step_takes_its_share_of_time_and_no_rest_is_long(clock, worked, share, rest):
    throttle.rest_after(100 - worked, lambda: share)
    assert clock.now - 100 == pytest.approx(rest)


def test_a_rest_ends_soon_after_the_requests_do(clock):
    throttle.rest_after(99, lambda: 0.03 if clock.now < 100.5 else 1)
    assert 100.5 <= clock.now < 100.6
