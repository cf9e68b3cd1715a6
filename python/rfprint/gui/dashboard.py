"""The window. Item views and painters draw text as it is, where a label or tooltip reads HTML."""

from PyQt5.QtCore import Qt, QTimer
from PyQt5.QtGui import QColor
from PyQt5.QtWidgets import (
    QApplication,
    QHeaderView,
    QLabel,
    QListWidget,
    QTableWidget,
    QTableWidgetItem,
    QVBoxLayout,
    QWidget,
)

from ..core.errors import require
from .board import Board, DeviceRow
from .timeline import BAD, DOUBTFUL, GOOD, NEUTRAL, Timeline

_TITLES = ["Device", "Address", "State", "Accepted", "Rejected", "Last heard", "Reason"]
_STATE_COLOURS = {"trusted": GOOD, "suspect": DOUBTFUL, "spoofed": BAD}
_REFRESH_MS = 200


class Dashboard(QWidget):
    def __init__(self, board: Board) -> None:
        require(QApplication.instance(), "the dashboard needs a QApplication; make that first")
        super().__init__()
        self._board, self._shown = board, board.view()
        self.table, self.alerts = QTableWidget(0, len(_TITLES)), QListWidget()
        self.timeline, self._heading = Timeline(self._shown), QLabel("Devices")
        self.table.setHorizontalHeaderLabels(_TITLES)
        self.table.setEditTriggers(QTableWidget.NoEditTriggers)
        self.table.setWordWrap(False)
        self.table.verticalHeader().hide()
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.Interactive)
        self.table.horizontalHeader().setStretchLastSection(True)
        self.table.setMinimumHeight(120)
        self.alerts.setMaximumHeight(64)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for heading, body, stretch in [
            (self._heading, self.table, 1),
            (QLabel("On the air, with each label's share of the time"), self.timeline, 3),
            (QLabel("Alerts"), self.alerts, 0),
        ]:
            layout.addWidget(heading)
            layout.addWidget(body, stretch)
        self.refresh()
        timer = QTimer(self)
        timer.timeout.connect(self.refresh)
        timer.start(_REFRESH_MS)

    def refresh(self) -> None:
        before, view = self._shown, self._board.view()
        self._shown = self.timeline.view = view
        self.timeline.update()
        if view.unenrolled:
            self._heading.setText(f"Devices ({view.unenrolled:,} packets came from others)")
        for part in (self._heading, self.table):
            part.setVisible(bool(view.devices or view.unenrolled))
        self.table.setRowCount(len(view.devices))
        for index, row in enumerate(view.devices):
            if [row] != before.devices[index : index + 1]:
                self._fill(index, row)
        if len(view.devices) != len(before.devices):
            for column in (0, 1):
                self.table.resizeColumnToContents(column)
        if view.alerts != before.alerts:
            self.alerts.clear()
            self.alerts.addItems(view.alerts)

    def _fill(self, index: int, row: DeviceRow) -> None:
        numbers = [f"{row.accepted:,}", f"{row.rejected:,}", f"{row.heard:.1f} s"]
        items = [
            QTableWidgetItem(text)
            for text in (row.name, row.address, row.state, *numbers, row.reason)
        ]
        items[2].setBackground(QColor(_STATE_COLOURS.get(row.state, NEUTRAL)))
        items[2].setForeground(QColor("white"))
        items[2].setTextAlignment(Qt.AlignmentFlag.AlignCenter)
        for item in items[3:6]:
            item.setTextAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        for column, item in enumerate(items):
            self.table.setItem(index, column, item)
