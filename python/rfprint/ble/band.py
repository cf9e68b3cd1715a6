"""Which BLE channels a receiver's band holds."""

from ..core.errors import InputError
from ..core.units import megahertz
from . import packets


def holds_channel(
    rate: float, frequency: float | None, channel: int, symbol_rate: float = 1e6
) -> bool:
    """The channel's centre must be half a symbol rate inside the band."""
    reach = (rate - symbol_rate) / 2
    return frequency is not None and abs(packets.ALL_CHANNELS_HZ[channel] - frequency) <= reach


def channels_within(rate: float, frequency: float | None) -> list[int]:
    """The primary ones."""
    return [number for number in packets.CHANNEL_HZ if holds_channel(rate, frequency, number)]


def require_a_channel(name: str, rate: float, frequencies: list[float | None]) -> None:
    if any(channels_within(rate, frequency) for frequency in frequencies):
        return
    if frequencies[0] is None:
        raise InputError(f"{name} does not state its centre frequency; give --freq")
    low, high = frequencies[0] - rate / 2, frequencies[0] + rate / 2
    raise InputError(
        f"{name} covers {megahertz(low)} to {megahertz(high)}, which holds no advertising "
        "channel (2402, 2426 or 2480 MHz)"
    )
