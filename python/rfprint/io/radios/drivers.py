"""Opens a radio with GNU Radio's own source blocks."""

import os
import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from ...core.errors import InputError, require
from .permissions import pluto_access
from .plan import OSMOSDR_DRIVERS, OVERALL, PLUTO_BUFFER, RadioPlan, device_arguments

USB_DEVICES, USB_NODES = Path("/sys/bus/usb/devices"), Path("/dev/bus/usb")
_PLUTO_IDS = ("0456", "b673")
_PLUTO_WIDEST_FILTER = 56e6


class Tuner(NamedTuple):
    block: Any
    rate: float  # What the radio settled on.
    tune: Callable[[float], float]  # Returns the frequency that it settled on.


def open_driver(radio: RadioPlan) -> Tuner:
    openers = {"hackrf": _osmosdr, "osmosdr": _osmosdr, "pluto": _pluto, "soapy": _soapy}
    return openers.get(radio.driver, _zeromq)(radio)


def _osmosdr(radio: RadioPlan) -> Tuner:
    import osmosdr

    hackrf = radio.driver == "hackrf"
    arguments = f"hackrf={radio.address.lower() or 0}" if hackrf else radio.address
    if radio.plays_a_file:
        stated = "rate" in device_arguments(arguments)
        block = osmosdr.source(arguments if stated else f"{arguments},rate={radio.rate}")
        return Tuner(block, radio.rate, lambda frequency: frequency)
    (driver,) = set(device_arguments(arguments)) & set(OSMOSDR_DRIVERS)
    require(driver in _built_into(osmosdr), f"this gr-osmosdr was built without {driver}")
    block = osmosdr.source(arguments)
    block.set_sample_rate(radio.rate)
    block.set_bandwidth(0.75 * radio.rate, 0)
    block.set_gain_mode(False, 0)
    for stage, gain in _by_stage(radio, block.get_gain_names(0)):
        block.set_gain(gain, *([stage] if stage else []), 0)

    def tune(frequency: float) -> float:
        block.set_center_freq(frequency, 0)
        return block.get_center_freq(0)

    return Tuner(block, block.get_sample_rate(), tune)


def _built_into(osmosdr: Any) -> list[str]:
    """A driver that was left out would start a search. Only osmosdr's banner lists the others."""
    stderr = os.dup(2)
    with tempfile.TemporaryFile() as banner:
        os.dup2(banner.fileno(), 2)
        try:
            osmosdr.source("file=/dev/zero,rate=1e6,repeat=false")
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)
        banner.seek(0)
        listed = re.search("source types:(.*)", banner.read().decode(errors="replace"))
    return listed[1].split() if listed else []


def _by_stage(radio: RadioPlan, stages: list[str]) -> list[tuple[str, float]]:
    """Drivers take an unknown stage for the overall gain, or ignore it."""
    spelled = {OVERALL: OVERALL} | {stage.upper(): stage for stage in stages}
    for stage in radio.gains:
        require(stage in spelled, f"it has no gain named {stage}, only {', '.join(stages)}")
    return [(spelled[stage], gain) for stage, gain in radio.gains.items()]


def _pluto(radio: RadioPlan) -> Tuner:
    on_usb = not radio.address or radio.address.startswith("usb:")
    uri = usb_pluto(radio.address.removeprefix("usb:")) if on_usb else radio.address
    from gnuradio import iio

    block = iio.fmcomms2_source_fc32(uri, [True, True], PLUTO_BUFFER)
    block.set_len_tag_key("")
    block.set_samplerate(round(radio.rate))
    for _ in range(2):  # Some releases of gr-iio send the mode from the call before.
        block.set_gain_mode(0, "manual")
    block.set_gain(0, radio.gains[OVERALL])
    block.set_quadrature(True)
    block.set_rfdc(True)
    block.set_bbdc(True)
    block.set_filter_params("Auto", "", 0.0, 0.0)
    # That block never sets the analogue filter. This one does when it is made, and is not run.
    bandwidth = iio.iio_param_t(f"in_voltage_rf_bandwidth={round(_pluto_bandwidth(radio))}")
    iio.device_source(uri, "cf-ad9361-lpc", ["voltage0", "voltage1"], "ad9361-phy", [bandwidth])

    def tune(frequency: float) -> float:
        # gr-iio only logs a frequency that the radio refuses.
        require(70e6 <= frequency <= 6e9, "it tunes from 70 MHz to 6 GHz at most")
        block.set_frequency(round(frequency))
        return frequency

    return Tuner(block, round(radio.rate), tune)


def _pluto_bandwidth(radio: RadioPlan) -> float:
    return min(radio.rate, _PLUTO_WIDEST_FILTER)


def usb_pluto(wanted: str) -> str:
    """The URI, from sysfs: gr-iio would look up a USB URI that fails as a host name."""

    def read(folder: Path, *names: str) -> tuple[str, ...]:
        return tuple((folder / name).read_text().strip() for name in names)

    found = {}
    for label in sorted(USB_DEVICES.glob("*/*:*/interface")):
        device = label.parents[1]
        if (
            label.read_text().strip() != "IIO"
            or read(device, "idVendor", "idProduct") != _PLUTO_IDS
        ):
            continue
        bus, number = map(int, read(device, "busnum", "devnum"))
        place = f"{bus}.{number}.{int(read(label.parent, 'bInterfaceNumber')[0], 16)}"
        if not wanted or f"{place}.".startswith(f"{wanted}."):
            found[f"usb:{place}"] = USB_NODES / f"{bus:03}" / f"{number:03}"
    require(found, f"no Pluto is on USB{f' at {wanted}' if wanted else ''}")
    if len(found) > 1:
        raise InputError(f"there are several, so choose pluto:{' or pluto:'.join(found)}")
    ((uri, node),) = found.items()
    if not os.access(node, os.R_OK | os.W_OK):
        raise InputError(f"you may not open {node} ({pluto_access().fix})")
    return uri


def _soapy(radio: RadioPlan) -> Tuner:
    from gnuradio import soapy

    arguments = device_arguments(radio.address)
    driver = f"driver={arguments.pop('driver')}"
    others = ",".join(f"{key}={value}" for key, value in arguments.items())
    block = soapy.source(driver, "fc32", 1, others, "", [""], [""])
    block.set_sample_rate(0, radio.rate)
    if driver == "driver=plutosdr":  # It keeps the analogue filter that the last program left.
        block.set_bandwidth(0, _pluto_bandwidth(radio))
    if block.has_gain_mode(0):
        block.set_gain_mode(0, False)
    for stage, gain in _by_stage(radio, block.list_gains(0)):
        block.set_gain(0, *([stage] if stage else []), gain)

    def tune(frequency: float) -> float:
        block.set_frequency(0, frequency)
        return block.get_frequency(0)

    return Tuner(block, block.get_sample_rate(0), tune)


def _zeromq(radio: RadioPlan) -> Tuner:
    from gnuradio import gr, zeromq

    address, _, tags = radio.address.partition(",")
    block = zeromq.sub_source(gr.sizeof_gr_complex, 1, address, 100, bool(tags))
    return Tuner(block, radio.rate, lambda frequency: frequency)
