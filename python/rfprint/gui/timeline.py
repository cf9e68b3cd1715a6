"""A lane for each label, with a bar for its airtime at each moment."""

from typing import Any

from PyQt5.QtCore import QRectF, Qt
from PyQt5.QtGui import QColor, QPainter
from PyQt5.QtWidgets import QWidget

from ..core.colours import LABEL_COLOURS, colour_of
from .axes import AXIS_HEIGHT, RIGHT, VERDICT_COLOURS, draw_time_axis
from .board import COLUMNS, LANE_OF, View

NAMES_WIDTH, SHARES_WIDTH = 130, 60
# In the order of the lanes. Other labels follow.
_COLOURS = {lane: VERDICT_COLOURS[verdict] for verdict, lane in LANE_OF.items()} | LABEL_COLOURS
_TALLEST_LANE, _LEAST_BAR = 44, 3.0


class Timeline(QWidget):
    def __init__(self, view: View) -> None:
        super().__init__()
        self.view = view
        self.setMinimumSize(420, 170)

    def paintEvent(self, event: Any) -> None:
        painter, view, lanes = QPainter(self), self.view, self.view.lanes
        painter.fillRect(self.rect(), self.palette().base())
        names = [*(n for n in _COLOURS if n in lanes), *sorted(set(lanes) - set(_COLOURS))]
        area = QRectF(self.rect()).adjusted(NAMES_WIDTH, 0, -SHARES_WIDTH, -AXIS_HEIGHT)
        height = min(_TALLEST_LANE, area.height() / max(1, len(names)))
        draw_time_axis(painter, self.palette(), area, view.start, view.span)
        for index, name in enumerate(names):
            box = QRectF(NAMES_WIDTH, index * height + 1, area.width(), height - 2)
            self._draw_lane(painter, box, name, lanes[name])

    def _draw_lane(self, painter: QPainter, box: QRectF, name: str, shares: list[float]) -> None:
        left, bottom, step, tallest = box.left(), box.bottom(), box.width() / COLUMNS, box.height()
        bars = [  # A root, so that one short burst still shows beside a jammer.
            QRectF(left + column * step, bottom, step, -max(_LEAST_BAR, tallest * share ** (1 / 3)))
            for column, share in enumerate(shares)
            if share
        ]
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(_COLOURS.get(name) or colour_of(name)))
        if bars:
            painter.drawRects(*bars)
        painter.setPen(self.palette().text().color())
        shown = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, NAMES_WIDTH - 12)
        painter.drawText(QRectF(0, box.top(), NAMES_WIDTH - 8, box.height()), RIGHT, shown)
        if name not in LANE_OF.values():
            beside = QRectF(box.right(), box.top(), SHARES_WIDTH - 6, box.height())
            painter.drawText(beside, RIGHT, f"{sum(shares) / self.view.columns_watched:.1%}")
