"""Runs a `streams.Engine` in a flowgraph, behind the C++ batcher."""

from collections import Counter, deque
from collections.abc import Callable
from functools import partial
from typing import Any, Literal

import numpy as np
import pmt
from gnuradio import blocks, gr

from ... import _blocks
from ...core.errors import require
from ...core.streams import BURST_STREAM, Engine, Event, Samples, Stretch, require_supported_rate
from ...io.recordings.recording import Recording
from .guarded import WORK_DONE, GuardedBlock, log
from .internals import end_together
from .message_hier import MessageHier
from .messages import Outlet, message_of
from .recording_batches import Pace, RecordingBatches
from .stretch_finder import StretchFinder
from .tagged_output import TaggedOutput

# What the stream output carries: the input with a tag for each event, or the engine's bursts.
Output = Literal["none", "tagged", "bursts"]
Listener = Callable[[Event], None]
BatchListener = Callable[[Stretch, int, Samples], None]

BATCH_SECONDS = 0.004
QUEUED_BATCHES = 64
MOST_PPM = 1000
_LEAST_FILE_BATCH = 320_000  # Python's cost is for each batch, and nobody waits on a file's delay.
_FILE_QUEUE = 4  # A file keeps its queue full, and a short one stays in the cache.
_BATCHES_A_TURN = 8
_FORESEEN_BATCHES = 3  # Enough to even out the busy and the quiet ones.
_WAIT_SECONDS = 0.02


class _Worker(GuardedBlock):
    """To the scheduler this is a source. Its samples come from the batcher's queue."""

    def __init__(
        self, name: str, engine: Engine, ports: list[str], rate: float, live: bool, output: Output
    ) -> None:
        super().__init__(name, None, [np.complex64])
        batch_size = max(int(rate * BATCH_SECONDS), 0 if live else _LEAST_FILE_BATCH)
        self.set_min_output_buffer(0, 1 if output == "none" else (4 if live else 2) * batch_size)
        self.batcher = _blocks.batcher(
            batch_size, QUEUED_BATCHES if live else _FILE_QUEUE, rate, live
        )
        end_together(self.batcher, self)
        self.intake = self.batcher
        self.stretches = StretchFinder(rate, None, live)
        self.listeners: list[Listener] = []
        self.stretch_listeners: list[Callable[[Stretch], None]] = []
        self.batch_listeners: list[BatchListener] = []
        self.swap_iq, self._stretch = False, Stretch(rate)
        self._engine, self._output, self._batch_size = engine, output, batch_size
        self._foresee = None if live else getattr(engine, "foresee", None)
        self.outlets = {port: Outlet(self, port, live) for port in ports}
        self.carriers: dict[str, Callable[[Event], bytes]] = {}  # See messages.CARRIED.
        self._stream = TaggedOutput(self)
        self._unjudged: deque[tuple[Any, Samples]] = deque()  # Batches, and their samples.
        self._begun = self._run_is_new = self.ended = False
        self._drops_to_report = 1

    def start(self) -> bool:
        if self._output == "bursts":
            self._stream.drop_remainder()
        return super().start()

    def begin_run(self) -> None:
        self._run_is_new, self.ended = True, False

    def process(self, inputs: list[Any], outputs: list[Any]) -> int:
        if self._run_is_new:
            self._run_is_new = False
            self._finish_stretch()
            self._stream.clear()
        if not self._stream.ready:
            if batch := self.intake.take(_WAIT_SECONDS):
                self._feed(batch)
                self._feed_what_is_ready()
            elif self.intake.exhausted():
                self._finish_stretch()
                if not self._stream.ready and self._concluded():
                    self.ended = True
                    return WORK_DONE
            else:
                self._judge_all_but(0)
        return self._stream.write(outputs[0])

    def _feed_what_is_ready(self) -> None:
        """Each return to the scheduler wakes the next block's thread, to no end without output."""
        if self._output == "none" and self.intake is not self.batcher:
            for _ in range(_BATCHES_A_TURN):
                if batch := self.intake.take(0):
                    self._feed(batch)

    def stop(self) -> bool:
        if close := getattr(self._engine, "close", None):
            close()
        return super().stop()

    def drain(self) -> None:
        while batch := self.batcher.take(0):
            self._feed(batch)
        self._finish_stretch()

    def _concluded(self) -> bool:
        events = getattr(self._engine, "conclude", lambda: None)()
        self._emit(events or [])
        return events is None

    def _begin_stretch(self, stretch: Stretch) -> None:
        self._finish_stretch()
        self._stretch = stretch
        for listener in self.stretch_listeners:
            listener(stretch)
        self._engine.begin(stretch)
        self._begun = True
        if self._output == "tagged":
            for key, value in {
                "rx_rate": stretch.rate,
                "rx_freq": self.stretches.frequency,
            }.items():
                if value is not None:
                    self._stream.tag(stretch.start, key, pmt.from_double(value))
        if (dropped := self.batcher.dropped_samples()) >= self._drops_to_report:
            log.warning("%s is falling behind: %s samples dropped", self.name(), f"{dropped:,}")
            self._drops_to_report = 10 * dropped

    def _finish_stretch(self) -> None:
        if self._begun:
            self._begun = False
            self._judge_all_but(0)
            self._emit(self._engine.finish())
            self._stream.release_all()

    def _feed(self, batch: Any) -> None:
        if stretch := self.stretches.begun_by(batch):
            self._begin_stretch(stretch)
        samples, direct = batch.samples, self.intake is not self.batcher
        if self.swap_iq:  # Swapping is conjugation and a quarter turn, which changes nothing.
            shared = direct or self._output == "tagged"
            samples = np.conjugate(samples, out=None if shared else samples)
        self._unjudged.append((batch, samples))
        if self._foresee:
            self._foresee(samples)
        # A short batch shows a slow source, whose next ones are not worth waiting for.
        works_ahead = self._foresee and (direct or batch.count == self._batch_size)
        self._judge_all_but(_FORESEEN_BATCHES if works_ahead else 0)

    def _judge_all_but(self, count: int) -> None:
        while len(self._unjudged) > count:
            self._judge(*self._unjudged.popleft())

    def _judge(self, batch: Any, samples: Samples) -> None:
        self.counts["samples"] += batch.count
        if batch.invalid:
            self.counts["NaN or infinite samples"] += batch.invalid
        self._emit(self._engine.feed(samples))
        for listener in self.batch_listeners:
            listener(self._stretch, batch.start, samples)
        if self._output == "tagged":
            self._stream.add(batch.start, batch.samples)
            self._stream.released = max(self._stream.released, self._engine.settled)

    def _emit(self, events: list[Event]) -> None:
        for event in events:
            if event.port == BURST_STREAM and event.samples is not None:
                self._queue_burst(event, event.samples)
                continue
            for listener in self.listeners:
                listener(event)
            carry = self.carriers.get(event.port)
            self.outlets[event.port].send(
                event.record, event.samples, carry and partial(carry, event)
            )
            if self._output == "tagged" and "start_sample" in event.record:
                self._stream.tag(event.record["start_sample"], event.port, message_of(event.record))

    def _queue_burst(self, event: Event, samples: Samples) -> None:
        position = self._stream.released
        self._stream.add(position, samples)
        self._stream.tag(position, "packet_len", pmt.from_long(len(samples)))
        self._stream.tag(position, "burst", message_of(event.record))
        self._stream.release_all()


class EngineBlock(MessageHier):
    """Samples in; the engine's events out, as messages and to listeners."""

    def __init__(
        self,
        name: str,
        engine: Engine,
        ports: list[str],
        sample_rate: float,
        center_frequency: float | None,
        live: bool = False,
        output: Output = "none",
        swap_iq: bool = False,
        ppm: float = 0.0,
    ) -> None:
        require_supported_rate(sample_rate)
        outputs = int(output != "none")
        super().__init__(name, 1, outputs)
        self.engine = engine
        self._worker = _Worker(name, engine, ports, sample_rate, live, output)
        self.set_center_frequency(center_frequency)
        self.set_swap_iq(swap_iq)
        self.set_ppm(ppm)
        self.connect(self, self._worker.batcher)
        self.connect(self._worker, self if outputs else blocks.null_sink(gr.sizeof_gr_complex))
        for port in ports:
            self.expose_output(port, self._worker)

    def listen(self, listener: Listener) -> None:
        """Call `listener(event)` on the block's thread for each event. Cheaper than a message."""
        self._worker.listeners.append(listener)

    def on_stretch(self, listener: Callable[[Stretch], None]) -> None:
        """Call `listener(stretch)` at the start, and after each gap or retune."""
        self._worker.stretch_listeners.append(listener)

    def on_batch(self, listener: BatchListener) -> None:
        """Call `listener(stretch, position, samples)` after the engine has judged each batch."""
        self._worker.batch_listeners.append(listener)

    def forget_listeners(self) -> None:
        """One that refers to this block would keep it, and its buffers, for ever."""
        worker = self._worker
        worker.listeners, worker.stretch_listeners, worker.batch_listeners = [], [], []

    def finish(self) -> None:
        """After the flowgraph was stopped: give listeners what was still queued."""
        self._worker.drain()
        self._worker.stop()

    def read_directly(self, recording: Recording, span: range, pace: Pace | None = None) -> None:
        """Before the flowgraph starts: take these samples, and not those of the input."""
        self._worker.intake = RecordingBatches(recording, span, pace or Pace())

    def set_sample_rate(self, sample_rate: float) -> None:
        require_supported_rate(sample_rate)
        self._worker.stretches.rate = sample_rate

    def set_center_frequency(self, center_frequency: float | None) -> None:
        self._worker.stretches.frequency = center_frequency or None  # Companion's 0 is unknown.

    def set_swap_iq(self, swap_iq: bool) -> None:
        self._worker.swap_iq = swap_iq

    def set_ppm(self, ppm: float) -> None:
        """The receiver is tuned this much higher than it says."""
        require(abs(ppm) <= MOST_PPM, f"ppm must lie between -{MOST_PPM} and {MOST_PPM}")
        self._worker.stretches.ppm = ppm

    @property
    def ended(self) -> bool:
        """It has judged the whole of its input, or failed."""
        return self._worker.ended or self.error is not None

    @property
    def error(self) -> Exception | None:
        return self._worker.error

    @property
    def counts(self) -> Counter[str]:
        """What each stage has seen so far."""
        counts = Counter({**self._worker.counts, **self.engine.counts})
        if dropped := self._worker.batcher.dropped_samples():
            counts["samples dropped"] = dropped
        return counts
