"""One colour for each label, in plots, pages and the dashboard. They suit colour-blind readers."""

import zlib

GOOD, BAD, DOUBTFUL, NEUTRAL = "#1a7f4b", "#c62828", "#b26a00", "#6b7280"
LABEL_COLOURS = {
    "bluetooth": "#0072b2",
    "wifi_ofdm": "#56b4e9",
    "wifi_dsss": "#7b61c9",
    "zigbee": "#e69f00",
    "microwave": "#8c6d31",
    "cw": "#d55e00",
    "unknown": "#cc79a7",
}
_SPARE = ("#009e73", "#bcbd22", "#17becf", "#e7298a", "#666666")


def colour_of(label: str) -> str:
    """A trained class keeps its colour from run to run."""
    return (
        LABEL_COLOURS.get(label) or _SPARE[zlib.crc32(label.encode(errors="replace")) % len(_SPARE)]
    )
