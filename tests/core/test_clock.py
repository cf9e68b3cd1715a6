from itertools import count
from types import SimpleNamespace

import pytest
from gnuradio.rfprint.core import clock

START, STEP = 1.8e9, -86400.0


@pytest.mark.parametrize("origin", [0.0, START], ids=["counted", "stamped"])
@pytest.mark.parametrize("readings_before_the_step", range(3, 12))
def test_a_step_is_followed_between_whichever_readings_it_falls(
    origin, readings_before_the_step, monkeypatch
):
    readings = count()
    stepped = SimpleNamespace(
        time=lambda: START + STEP * (next(readings) >= readings_before_the_step)
    )
    monkeypatch.setattr(clock, "time", stepped)
    monkeypatch.setattr(clock, "uptime", lambda: 0.0)
    live = clock.LiveClock()
    for _ in range(20):
        live.follow(origin)
    assert origin + live.offset == START + STEP


@pytest.mark.parametrize("paused_after", range(12))
def test_a_pause_between_any_two_readings_is_no_step(paused_after, monkeypatch):
    readings = count()

    def elapsed():
        return 3.0 * (next(readings) > paused_after)

    monkeypatch.setattr(clock, "time", SimpleNamespace(time=lambda: START + elapsed()))
    monkeypatch.setattr(clock, "uptime", elapsed)
    steps = clock.ClockSteps()
    assert [steps.take() for _ in range(6)] == [0] * 6
