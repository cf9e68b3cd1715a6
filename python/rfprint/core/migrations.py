"""Every released format, and the steps that bring what was stored in one up to the next.

To change a format, append a step: that raises its version. A step works on plain JSON and
arrays, and names nothing from the rest of the code, so that it never changes again.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from .errors import require

Arrays = dict[str, NDArray[Any]]
Document = dict[str, Any]
Step = Callable[[Document, Arrays], None]  # It changes both in place.

_TRAITS_OF_VERSION_1 = [
    "carrier_hz",
    "settling_hz",
    "settling_tail_hz",
    "modulation_index",
    "gaussian_bt",
    "iq_gain_db",
    "iq_phase_deg",
    "leakage_i",
    "leakage_q",
    "ramp_us",
]


def _named_channels(numbered: Document) -> Document:
    """Version 1 used channel 0, which is a real one, for bursts that are not BLE."""
    return {"not BLE" if key == "0" else key: value for key, value in numbered.items()}


def _device_1_to_2(manifest: Document, arrays: Arrays) -> None:
    manifest["channels"] = _named_channels(manifest["channels"])
    for name in [name for name in arrays if name.startswith("0.")]:
        arrays[f"not BLE{name[1:]}"] = arrays.pop(name)
    for key, channel in manifest["channels"].items():
        for model in channel["spectra"]:
            model["settings"]["level"] = "scored"
        for index, capture in enumerate(channel["captures"]):
            capture["traits"] = _TRAITS_OF_VERSION_1
            for name in ("mean", "mean_covariance", "packet_covariance", "scatter"):
                arrays[f"{key}.capture{index}.{name}"] = arrays[f"{key}.{name}"][index]


def _state_1_to_2(state: Document, arrays: Arrays) -> None:
    for device in state["devices"].values():
        device["tracks"] = _named_channels(device["tracks"])


_STEPS: dict[str, list[Step]] = {
    "device": [_device_1_to_2],
    "classifier": [],
    "episodes": [],
    "state": [_state_1_to_2],
}


def current_version(kind: str) -> int:
    return len(_STEPS[kind]) + 1


def migrate(path: Path, kind: str, version: int, document: Document, arrays: Arrays) -> None:
    """Raises ValueError where the content does not fit the version that it states."""
    require(
        version <= current_version(kind),
        f"{path} has format version {version}, newer than this release reads "
        f"({current_version(kind)}); upgrade gr-rfprint",
    )
    if version < 1:
        raise ValueError(f"no release wrote version {version}")
    try:
        for step in _STEPS[kind][version - 1 :]:
            step(document, arrays)
    except (ArithmeticError, AttributeError, LookupError, TypeError) as error:
        raise ValueError(f"it does not fit version {version}: {error}") from None
