"""Runs a radio's driver in a process of its own, and sends its samples down a socket.

Drivers hang, abort when a cable is pulled, print to stdout, and remember a failed open for as
long as the process lives. Here none of that reaches the command.
"""

import ctypes
import math
import os
import select
import socket
import struct
import time
from contextlib import suppress
from itertools import cycle
from typing import Any, NamedTuple

import msgspec

from ...core.streams import EARLIEST_UNIX_TIME
from .drivers import Tuner, open_driver
from .plan import RadioPlan
from .silent_loss import SilentLoss

OPENED, SAMPLES, ENDED, FAILED = range(4)
_BATCH_SECONDS, _QUEUED_BATCHES = 0.004, 64
_SETTLE_SECONDS = 0.01  # For the synthesiser.
_MOST_CLOCK_ERROR, _TIME_TOLERANCE = 1.0, 1e-5
_LONGEST_TAGGED_LOSS = 60.0  # A longer step is a clock being set.


class Frame(NamedTuple):
    """`size` bytes follow: samples, or the text of a failure."""

    kind: int
    size: int = 0
    rate: float = math.nan
    frequency: float = math.nan
    unix_time: float = math.nan  # Given only where the samples do not follow on from the last.
    dropped: int = 0  # Since the last frame, as are the rest.
    skipped: int = 0
    invalid: int = 0
    vanished: int = 0  # Lost before they reached us. Negative where some were only late.


FRAME = struct.Struct("=qqdddqqqq")


class _Streamer:
    def __init__(self, link: socket.socket, radio: RadioPlan, tuner: Tuner) -> None:
        from gnuradio import gr

        from ... import _blocks

        self._link, self._radio, self._tuner = link, radio, tuner
        self._tunings = cycle(radio.frequencies or [math.nan])
        self._rate, self._frequency = tuner.rate, tuner.tune(next(self._tunings))
        size = int(tuner.rate * _BATCH_SECONDS)
        self._batcher = _blocks.batcher(size, _QUEUED_BATCHES, tuner.rate, True)
        self.graph = gr.top_block("radio")
        self.graph.connect(tuner.block, self._batcher)
        self._next = self._sent = 0  # Positions in the radio's stream.
        self._skip_until, self._dwell_until = 0.0, radio.dwell * tuner.rate
        self._dropped = self._skipped = self._counted_drops = 0
        self._time = math.nan  # Of `_next`.
        self._follows_clock = not radio.plays_a_file
        # ZeroMQ has no buffers that a retune must outlast, but its queue is deep.
        self._silent_loss = SilentLoss(radio.preset.buffered / tuner.rate or math.inf)
        self._vanished, self._stream_time, self._tag_time = 0, 0.0, math.nan

    def run(self) -> None:
        self._send(Frame(OPENED, 0, self._rate, self._frequency))
        if not self._link.recv(1):
            return
        self.graph.start()
        flush = ctypes.CDLL(None).fflush  # gr-iio reports overflows with printf.
        while not select.select([self._link], [], [], 0)[0]:
            if batch := self._batcher.take(0.02):
                self._forward(batch)
            elif self._batcher.exhausted():
                self._dropped += self._batcher.dropped_samples() - self._counted_drops
                self._send(Frame(ENDED, dropped=self._dropped, skipped=self._skipped))
                return
            if len(self._radio.frequencies) > 1 and self._next >= self._dwell_until:
                self._retune()
            flush(None)

    def _retune(self) -> None:
        """Whatever is queued here or in the driver may be from the old frequency."""
        self._frequency = self._tuner.tune(next(self._tunings))
        stale = self._radio.preset.buffered + round(_SETTLE_SECONDS * self._rate)
        self._skip_until = self._batcher.nitems_read(0) + stale  # With any that it has dropped.
        self._dwell_until = self._skip_until + self._radio.dwell * self._rate

    def _forward(self, batch: Any) -> None:
        gap = batch.start - self._next
        self._dropped += gap
        self._counted_drops += gap
        expected = self._time + gap / self._rate
        if math.isfinite(batch.rate):
            self._rate = batch.rate
        # A tunable radio's own tags may lag behind a retune.
        if math.isfinite(batch.frequency) and self._radio.driver == "zmq":
            self._frequency = batch.frequency
        moment, now = expected, time.time() - batch.count / self._rate
        if lost := self._seconds_vanished(batch, gap):
            self._vanished += round(lost * self._rate)
            moment = time.time() - (time.monotonic() - batch.sampled_by)
        if batch.time > EARLIEST_UNIX_TIME:
            moment = expected if abs(batch.time - expected) < _TIME_TOLERANCE else batch.time
        elif math.isnan(moment) or (self._follows_clock and abs(now - moment) > _MOST_CLOCK_ERROR):
            moment = now
        follows = batch.start == self._sent and moment == expected
        self._next = batch.start + batch.count
        self._time = moment + batch.count / self._rate
        if batch.start < self._skip_until:
            self._skipped += batch.count
            return
        samples = batch.samples
        place = (self._rate, self._frequency, math.nan if follows else moment)
        losses = (self._dropped, self._skipped, batch.invalid, self._vanished)
        self._send(Frame(SAMPLES, samples.nbytes, *place, *losses))
        self._link.sendall(samples)
        self._sent, self._dropped, self._skipped, self._vanished = self._next, 0, 0, 0

    def _seconds_vanished(self, batch: Any, dropped: int) -> float:
        """By the driver's own rx_time tags, or else by the clock."""
        step = batch.time - self._tag_time - dropped / self._rate
        announced = step if _TIME_TOLERANCE < step < _LONGEST_TAGGED_LOSS else 0.0
        began = self._stream_time + dropped / self._rate + announced
        length = batch.count / self._rate
        self._stream_time, self._tag_time = began + length, batch.time + length
        if not self._follows_clock or batch.time > EARLIEST_UNIX_TIME:
            return announced
        return announced + self._silent_loss.seconds_lost(began, batch.sampled_by)

    def _send(self, frame: Frame) -> None:
        self._link.sendall(FRAME.pack(*frame))


def serve(descriptor: int, plan: str) -> None:
    """Streams from the first byte that arrives on the socket until the next, or until it closes."""
    link, streamer = socket.socket(fileno=descriptor), None
    try:
        radio = msgspec.json.decode(plan, type=RadioPlan)
        streamer = _Streamer(link, radio, open_driver(radio))
        streamer.run()
    except Exception as error:
        missing = isinstance(error, ImportError)
        text = (f"its driver is not installed ({error})" if missing else str(error)).encode()
        with suppress(OSError):
            link.sendall(FRAME.pack(*Frame(FAILED, len(text))) + text)
    if streamer:
        streamer.graph.stop()
        streamer.graph.wait()
    os._exit(0)  # gr-iio's destructor never returns for a radio that was not started.
