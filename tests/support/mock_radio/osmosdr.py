"""Stands in for gr-osmosdr with a HackRF that can be retuned, unplugged or wedged.

It loops $MOCK_RADIO/FREQUENCY.cf32. A file named `fault` there says how it fails.
"""

import json
import os
import sys
import time
from pathlib import Path

import numpy as np
from gnuradio import gr

FOLDER = Path(os.environ["MOCK_RADIO"])
BUFFERED = 19 * 131_072  # All of a real one's buffers, full of the old frequency.


def fault():
    try:
        return (FOLDER / "fault").read_text()
    except FileNotFoundError:
        return None


class source(gr.sync_block):
    def __init__(self, arguments):
        super().__init__("mock", None, [np.complex64])
        print("built-in source types: file hackrf", file=sys.stderr, flush=True)
        if arguments.startswith("file="):
            return
        if fault():
            raise RuntimeError("Failed to open HackRF device")
        self._note("source", arguments)
        self._tunings, self._began = [], None
        self.set_min_output_buffer(0, 1 << 16)

    def _note(self, *call):
        with (FOLDER / "calls").open("a") as calls:
            print(json.dumps(call), file=calls)

    def set_sample_rate(self, rate):
        self._note("set_sample_rate", rate)
        self._rate = rate

    def set_center_freq(self, frequency, channel):
        self._note("set_center_freq", frequency, channel)
        self._frequency = frequency
        start = self.nitems_written(0) + BUFFERED if self._began else 0
        self._tunings.append((start, np.fromfile(FOLDER / f"{frequency:.0f}.cf32", np.complex64)))

    def set_bandwidth(self, *values):
        self._note("set_bandwidth", *values)

    def set_gain_mode(self, *values):
        self._note("set_gain_mode", *values)

    def set_gain(self, *values):
        self._note("set_gain", *values)

    def get_gain_names(self, channel):
        return ["RF", "IF", "BB"]

    def get_sample_rate(self):
        return self._rate

    def get_center_freq(self, channel):
        return self._frequency

    def work(self, inputs, outputs):
        if not self._began:
            self._began = time.monotonic()
            print("OO", flush=True)
        match fault():
            case "abort":
                os._exit(134)
            case "hang":
                time.sleep(1000)
        position = self.nitems_written(0)
        time.sleep(max(0, self._began + position / self._rate - time.monotonic()))
        air = [samples for start, samples in self._tunings if start <= position][-1]
        piece = air[position % len(air) :][: len(outputs[0])]
        outputs[0][: len(piece)] = piece
        return len(piece)
