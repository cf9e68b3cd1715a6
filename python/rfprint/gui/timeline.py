"""A lane for each label, with a bar for its airtime at each moment."""

import math
from typing import Any

from PyQt5.QtCore import QRectF, Qt
from PyQt5.QtGui import QColor, QPainter
from PyQt5.QtWidgets import QWidget

from .board import ACCEPTED, COLUMNS, REJECTED, View

GOOD, BAD, DOUBTFUL, NEUTRAL = "#1a7f4b", "#c62828", "#b26a00", "#6b7280"
# In the order of the lanes. Other labels follow.
_COLOURS = {
    ACCEPTED: GOOD,
    REJECTED: BAD,
    "bluetooth": "#0072b2",
    "wifi_ofdm": "#56b4e9",
    "wifi_dsss": "#7b61c9",
    "zigbee": "#e69f00",
    "microwave": "#8c6d31",
    "cw": "#d55e00",
    "unknown": "#cc79a7",
}
_NAMES_WIDTH, _SHARES_WIDTH, _AXIS_HEIGHT, _TALLEST_LANE = 110, 60, 22, 44


class Timeline(QWidget):
    def __init__(self, view: View) -> None:
        super().__init__()
        self.view = view
        self.setMinimumSize(420, 190)

    def paintEvent(self, event: Any) -> None:
        painter, lanes = QPainter(self), self.view.lanes
        painter.fillRect(self.rect(), self.palette().base())
        names = [*(n for n in _COLOURS if n in lanes), *sorted(set(lanes) - set(_COLOURS))]
        width = self.width() - _NAMES_WIDTH - _SHARES_WIDTH
        height = min(_TALLEST_LANE, (self.height() - _AXIS_HEIGHT) / max(1, len(names)))
        self._draw_axis(painter, QRectF(_NAMES_WIDTH, 0, width, self.height() - _AXIS_HEIGHT))
        for index, name in enumerate(names):
            box = QRectF(_NAMES_WIDTH, index * height + 3, width, height - 4)
            self._draw_lane(painter, box, name, lanes[name])

    def _draw_lane(self, painter: QPainter, box: QRectF, name: str, shares: list[float]) -> None:
        colour, step = QColor(_COLOURS.get(name, NEUTRAL)), box.width() / COLUMNS
        for column, share in enumerate(shares):
            if share:  # A root, so that one short burst still shows beside a jammer.
                bar = max(3.0, box.height() * share ** (1 / 3))
                left = box.left() + column * step
                painter.fillRect(QRectF(left, box.bottom() - bar, step, bar), colour)
        right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        painter.setPen(self.palette().text().color())
        shown = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, _NAMES_WIDTH - 12)
        painter.drawText(QRectF(0, box.top(), _NAMES_WIDTH - 8, box.height()), right, shown)
        if name not in (ACCEPTED, REJECTED):
            beside = QRectF(box.right(), box.top(), _SHARES_WIDTH - 6, box.height())
            painter.drawText(beside, right, f"{sum(shares) / self.view.columns_watched:.1%}")

    def _draw_axis(self, painter: QPainter, box: QRectF) -> None:
        start, span = self.view.start, self.view.span
        decade = 10 ** math.floor(math.log10(span / 8))
        step = next(decade * times for times in (1, 2, 5, 10) if span / (decade * times) <= 8)
        for tick in range(math.ceil(start / step), math.floor((start + span) / step) + 1):
            x = box.left() + (tick * step - start) / span * box.width()
            painter.fillRect(QRectF(x, 0, 1, box.height()), self.palette().midlight())
            painter.setPen(self.palette().text().color())
            below = QRectF(x - 50, box.bottom(), 100, _AXIS_HEIGHT)
            painter.drawText(below, Qt.AlignmentFlag.AlignCenter, f"{tick * step:.10g} s")
