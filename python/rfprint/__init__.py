"""Tell from raw I/Q what is on the air, and whether a BLE packet came from the device it names."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Each name loads on first use, so a command starts without the parts that it does not need.
_MODULE_OF = {
    "InputError": "errors",
    "band_energies": "features.energies",
    "burst_finder": "blocks.burst_finder",
    "fast_filter_bank": "_blocks",
    "open_recording": "io.formats",
    "record_of": "blocks.messages",
    "recording_source": "blocks.recording_source",
    "signal_classifier": "blocks.signal_classifier",
    "window_statistics": "features.statistics",
}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULE_OF[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
