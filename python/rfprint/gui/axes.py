"""What the dashboard's pictures share."""

import math

from PyQt5.QtCore import QRectF, Qt
from PyQt5.QtGui import QPainter, QPalette

from ..core.colours import BAD, DOUBTFUL, GOOD, NEUTRAL

AXIS_HEIGHT = 22
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
CENTRED = Qt.AlignmentFlag.AlignCenter
VERDICT_COLOURS = {"accept": GOOD, "reject": BAD, "inconclusive": DOUBTFUL, "unenrolled": NEUTRAL}
_TICK_SPACING = 110  # Pixels, at least.


def ticks(start: float, span: float, most: float) -> list[float]:
    """Round numbers."""
    decade = 10 ** math.floor(math.log10(span / max(1, most)))
    step = next(decade * n for n in (1, 2, 5, 10, 20) if span / (decade * n) <= max(1, most))
    return [n * step for n in range(math.ceil(start / step), math.floor((start + span) / step) + 1)]


def draw_time_axis(
    painter: QPainter, palette: QPalette, box: QRectF, start: float, span: float, unit: str = "s"
) -> None:
    """Lines across `box`, and their times below it."""
    painter.setPen(palette.text().color())
    for tick in ticks(start, span, box.width() / _TICK_SPACING):
        x = box.left() + (tick - start) / span * box.width()
        painter.fillRect(QRectF(x, box.top(), 1, box.height()), palette.midlight())
        below = QRectF(x - _TICK_SPACING / 2, box.bottom(), _TICK_SPACING, AXIS_HEIGHT)
        painter.drawText(below, CENTRED, f"{tick:.10g} {unit}")
