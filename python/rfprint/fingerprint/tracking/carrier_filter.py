"""Smooths the carriers of packets that follow each other, in a way that a twin cannot steer."""

_WANDER_EACH_PACKET_HZ = 10.0
_SLACK_VARIANCE = 0.25  # Of the square of how far the carrier may have gone.
# Steps between packets, squared and over what is expected, at which it slows and resumes.
_ROUGH, _SMOOTH, _ROUGHNESS_MEMORY = 1.8, 1.1, 0.02
_SLOW_SECONDS = 20.0
_MOST_TAKEN_BACK = 3.0  # Standard deviations.


class CarrierFilter:
    """A Kalman filter, while the packets agree with each other. When they stop doing so, it
    returns to where the carrier was before, and follows only slowly."""

    def __init__(self, offset: float, variance: float) -> None:
        self.variance, self._previous, self._slow = variance, offset, offset
        self._roughness, self._rough, self._followed = 0.0, False, 1

    def notice(self, offset: float, variance: float, slack: float) -> None:
        """A packet near the carrier, whether or not it is followed."""
        step = (offset - self._previous) ** 2 / (2 * variance + slack * slack)
        self._roughness += _ROUGHNESS_MEMORY * (step - self._roughness)
        self._previous = offset

    def follow(
        self, expected: float, offset: float, variance: float, slack: float, gap: float
    ) -> float:
        self.notice(offset, variance, slack)
        was_rough, slow_gain = self._rough, min(1.0, gap / _SLOW_SECONDS)
        self._rough = self._roughness > (_SMOOTH if was_rough else _ROUGH)
        if self._rough and not was_rough:
            most = _MOST_TAKEN_BACK * variance**0.5
            expected = min(max(self._slow, expected - most), expected + most)
        doubt = self.variance + _SLACK_VARIANCE * slack * slack + _WANDER_EACH_PACKET_HZ**2
        gain = doubt / (doubt + variance)
        self.variance = gain * variance
        self._followed += 1
        self._slow += max(slow_gain, 1 / self._followed) * (offset - self._slow)
        return expected + (min(gain, slow_gain) if self._rough else gain) * (offset - expected)
