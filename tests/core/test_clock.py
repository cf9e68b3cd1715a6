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
