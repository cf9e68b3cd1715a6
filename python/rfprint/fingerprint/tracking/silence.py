"""One alert each time that an enrolled device goes silent."""

from collections import OrderedDict
from collections.abc import Sequence

from ...core.errors import require
from ...core.streams import Record
from ..devices.device import Device
from ..devices.folder import Devices


class SilenceDetector:
    """Counts only time spent listening, so a radio that is down blames no device.

    `expected` holds names or addresses. Without it, every enrolled device is expected.
    """

    def __init__(self, devices: Devices, seconds: float, expected: Sequence[str] = ()) -> None:
        require(seconds > 0, "the silence must be longer than 0 s")
        self._devices, self._seconds = devices, seconds
        self._expected = {devices.claimed(name).name for name in expected}
        self._enrolled: dict[str, Device] = {}
        self._heard: OrderedDict[str, float] = OrderedDict()  # The longest unheard comes first.
        self.silent: set[str] = set()
        self._clock = 0.0

    def heard(self, name: str) -> None:
        if name in self._heard or name in self.silent:
            self.silent.discard(name)
            self._heard[name] = self._clock
            self._heard.move_to_end(name)

    def listened(self, seconds: float) -> list[Record]:
        if self._enrolled is not self._devices.by_name:
            self._follow_enrolment()
        self._clock += seconds
        alerts = []
        while self._heard and self._clock - next(iter(self._heard.values())) >= self._seconds:
            name, _ = self._heard.popitem(last=False)
            self.silent.add(name)
            reason = f"not heard for {self._seconds:g} s"
            address = self._enrolled[name].address
            alerts.append(
                {"alert": "silence", "device": name, "address": address, "reason": reason}
            )
        return alerts

    def _follow_enrolment(self) -> None:
        self._enrolled = self._devices.by_name
        names = [name for name in self._enrolled if not self._expected or name in self._expected]
        self.silent = self.silent.intersection(names)
        for name in self._heard.keys() - names:
            del self._heard[name]
        for name in names:
            if name not in self.silent:
                self._heard.setdefault(name, self._clock)
