"""A BLE block that is tuned to no advertising channel would otherwise be silent."""

from functools import lru_cache

from ...ble.band import channels_within
from ...core.streams import Stretch
from ...core.units import megahertz
from .engine_block import EngineBlock
from .guarded import log


def warn_when_deaf(block: EngineBlock) -> None:
    name = block.name()

    @lru_cache(maxsize=64)  # Once for each tuning.
    def check(rate: float, frequency: float | None) -> None:
        if frequency is None:
            log.warning("%s hears nothing: set its centre frequency, or tag rx_freq", name)
        elif not channels_within(rate, frequency):
            band = f"{megahertz(rate, 'MS/s')} around {megahertz(frequency)}"
            log.warning("%s hears nothing: %s holds no advertising channel", name, band)

    def on_stretch(stretch: Stretch) -> None:
        check(stretch.rate, stretch.frequency)

    block.on_stretch(on_stretch)
