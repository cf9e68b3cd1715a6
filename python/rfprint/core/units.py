"""Frequencies and rates as people type and read them."""

import math
import re

from .errors import InputError

_PREFIXES = {"": 1.0, "k": 1e3, "m": 1e6, "g": 1e9}
_QUANTITY = re.compile(r"([-+]?[\d_.]+(?:e[-+]?\d+)?)\s*([kmg]?)(?:hz|s/s|sps)?", re.IGNORECASE)


def parse_hertz(text: str | float) -> float:
    """Read `20e6`, `20M`, `2.426G` or `2426 MHz`. Nothing here is in millihertz, so m is mega."""
    match = _QUANTITY.fullmatch(str(text).strip())
    try:
        value = float(match[1]) * _PREFIXES[match[2].lower()] if match else math.nan
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError(f"{text!r} is not a frequency; write it like 20M, 20e6 or 2.426G")
    return round(value, 6)


def megahertz(hertz: float, unit: str = "MHz") -> str:
    return f"{hertz / 1e6:.9g} {unit}"
