"""How far a carrier may go while nobody hears it."""

import math

from ...core.streams import EARLIEST_UNIX_TIME

WANDER_IN_UNKNOWN_TIME_HZ, MOST_WANDER_HZ = 2e3, 5e3
_HZ_PER_SECOND = 400.0  # At first. Then it grows as a power of the seconds:
_SCALE_HZ, _POWER = 600.0, 0.2


def is_dated(time: float) -> bool:
    """Or else it counts from the start of some recording."""
    return time > EARLIEST_UNIX_TIME


def seconds_between(earlier: float, later: float) -> float:
    """NaN where they are on two clocks: a date and a recording's own, or those of two recordings,
    which shows as a step back."""
    if is_dated(earlier) and is_dated(later):
        return abs(later - earlier)
    return later - earlier if earlier <= later and not is_dated(later) else math.nan


def wander(seconds: float) -> float:
    """In Hz. `seconds` is NaN where it is not known."""
    if math.isnan(seconds):
        return WANDER_IN_UNKNOWN_TIME_HZ
    return min(_HZ_PER_SECOND * seconds, _SCALE_HZ * seconds**_POWER, MOST_WANDER_HZ)
