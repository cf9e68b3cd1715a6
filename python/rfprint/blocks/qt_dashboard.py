"""The dashboard widget as a block."""

from ..gui.board import Board
from ..gui.dashboard import Dashboard
from .runtime.record_sink import RecordSink


class qt_dashboard(RecordSink):
    """Shows device states, alerts, and the last `span` seconds of labels and verdicts.

    Make it after the QApplication, on that thread, and put `widget` in a layout.
    """

    def __init__(self, span: float = 30) -> None:
        board = self.board = Board(span)
        takers = {
            "verdicts": board.add_verdict,
            "states": board.add_state,
            "segments": board.add_segment,
            "alerts": board.add_alert,
            "jamming": board.add_alert,
        }
        super().__init__("qt_dashboard", takers)
        self.widget = Dashboard(board)

    def set_span(self, span: float) -> None:
        self.board.set_span(span)
