"""The 2.4 GHz band's channels, as people name them: zigbee:15, ble:37, wifi:6, bluetooth:40."""

import re
from typing import NamedTuple

from .errors import InputError, require
from .streams import Record
from .units import megahertz

_BLE = [*range(2404, 2425, 2), *range(2428, 2479, 2), 2402, 2426, 2480]
# For each family: the width of a channel, and each channel's centre, in MHz.
_PLANS: dict[str, tuple[int, dict[int, int]]] = {
    "zigbee": (2, {number: 2405 + 5 * (number - 11) for number in range(11, 27)}),
    "ble": (2, dict(enumerate(_BLE))),
    "bluetooth": (1, {number: 2402 + number for number in range(79)}),
    "wifi": (20, {**{number: 2407 + 5 * number for number in range(1, 14)}, 14: 2484}),
}


class Channel(NamedTuple):
    name: str
    frequency: float
    width: float

    @classmethod
    def named(cls, text: str) -> "Channel":
        match = re.fullmatch(r"([a-z]+):([0-9]{1,3})", text.strip().lower())
        if not match or match[1] not in _PLANS:
            raise InputError(
                f"{text!r} is not a channel; write zigbee:15, ble:37, bluetooth:40 or wifi:6"
            )
        width, centres = _PLANS[match[1]]
        require(
            int(match[2]) in centres,
            f"{match[1]} channels run from {min(centres)} to {max(centres)}, not to {match[2]}",
        )
        return cls(match[0], centres[int(match[2])] * 1e6, width * 1e6)

    def overlaps(self, frequency: float, bandwidth: float) -> bool:
        return abs(frequency - self.frequency) < (self.width + bandwidth) / 2

    def holds(self, record: Record) -> bool:
        """A neighbour's skirt does not count."""
        return self.overlaps(record["frequency_hz"], 0.8 * record["bandwidth_hz"] - 0.3e6)

    def require_within(self, rate: float, centre: float | None) -> None:
        if centre is None:
            raise InputError(f"watching {self.name} needs the centre frequency; give --freq")
        require(
            self.overlaps(centre, rate),
            f"{self.name} is at {megahertz(self.frequency)}, outside the recorded band of "
            f"{megahertz(centre - rate / 2)} to {megahertz(centre + rate / 2)}",
        )
