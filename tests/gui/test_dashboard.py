"""What the dashboard and the JSON printer make of their messages."""

import json
import os

import pmt
import pytest
from gnuradio import gr, rfprint
from gnuradio.rfprint.blocks.runtime.messages import message_of
from gnuradio.rfprint.gui import board as limits
from gnuradio.rfprint.gui.board import COLUMNS, Board


@pytest.fixture(scope="module")
def application():
    widgets = pytest.importorskip("PyQt5.QtWidgets")
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    return widgets.QApplication.instance() or widgets.QApplication([])


def deliver(sink, messages):
    """`messages` has a list for each port."""
    graph = gr.top_block()
    for port, items in messages.items():
        graph.msg_connect(rfprint.hardware_fit(), "traits", sink, port)
        for item in items:
            message = message_of(item) if isinstance(item, dict) else item
            sink._inlets[port].to_basic_block()._post(pmt.intern("in"), message)
    graph.start()
    graph.stop()
    graph.wait()


def test_text_is_shown_as_it_is_and_nonsense_is_counted(application):
    name, dashboard = "<h1>door</h1>\x1b[2J\u202e", rfprint.qt_dashboard()
    nonsense = [pmt.from_long(1), {}, {"label": "cw", "time": float("nan"), "duration": 1.0}]
    messages = {
        "states": [{"device": name, "state": "spoofed", "reason": "<img src=x>"}],
        "alerts": [{"alert": "spoofing", "device": name, "time": 2.0}],
        "segments": [*nonsense, {"label": "<b>x</b>", "time": 0.0, "duration": 1e11}],
    }
    deliver(dashboard, messages)
    widget = dashboard.widget
    widget.refresh()
    shown = r"<h1>door</h1>\x1b[2J\u202e"
    cells = [widget.table.item(0, column).text() for column in (0, 2, 6)]
    assert cells == [shown, "spoofed", "<img src=x>"]
    assert widget.alerts.item(0).text() == f"2.0 s   spoofing: {shown}"
    assert list(widget.timeline.view.lanes) == ["<b>x</b>"]
    assert dashboard.counts == {"messages": 3, "malformed messages": 3}
    assert not widget.grab().isNull()


def test_a_lane_holds_the_airtime_of_each_moment():
    board = Board(span=COLUMNS)
    board.add_segment({"label": "cw", "time": 1.75, "duration": 1.5})
    assert board.view().lanes["cw"][:5] == [0, 0.25, 1, 0.25, 0]
    board.add_segment({"label": "zigbee", "time": COLUMNS + 1.0, "duration": 0.5})
    view = board.view()
    assert (view.start, view.lanes["cw"][:3], view.lanes["zigbee"][-1]) == (2, [1, 0.25, 0], 0.5)
    board.add_segment({"label": "zigbee", "time": 0.0, "duration": 0.5})  # A new run.
    assert (board.view().start, list(board.view().lanes)) == (0, ["zigbee"])


def test_a_flood_leaves_the_board_bounded():
    board = Board(span=1)
    for number in range(3000):
        text = f"{number} " + "x" * 1000
        board.add_verdict({"device": text, "verdict": "accept", "time": number / 100})
        board.add_segment({"label": text, "time": number / 100, "duration": 0.001})
        board.add_alert({"alert": text})
    view = board.view()
    assert len(view.devices) == limits.MOST_DEVICES and len(view.alerts) == limits.MOST_ALERTS
    assert len(view.lanes) == limits.MOST_LANES
    assert max(len(row.name) for row in view.devices) == limits.LONGEST_TEXT
    assert max(map(len, board._lanes.values())) <= 2 * COLUMNS


def test_the_printer_outlasts_its_first_producer(capsys):
    graph, printer = gr.top_block(), rfprint.json_printer(2)
    for port, seconds in (("in0", 0.02), ("in1", 0.4)):
        receiver = rfprint.ble_receiver(4e6, None)
        graph.connect(rfprint.simulated_source(4e6, seconds, traffic=False), receiver)
        graph.msg_connect(receiver, "packets", printer, port)
    graph.run()
    records = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert len(records) == 3 + 60 and all(bytes.fromhex(record["pdu"]) for record in records)
