"""Plays a recording into a flowgraph."""

from pathlib import Path
from typing import Any

import numpy as np
import pmt

from ..io.recordings.formats import open_recording
from ..io.recordings.recording import Recording
from .runtime.guarded import WORK_DONE, GuardedBlock

_BUFFER_SAMPLES = 1 << 18


def tag_tuning(
    block: GuardedBlock, rate: float, frequency: float | None, unix_time: float | None
) -> None:
    """Tags the next sample that `block` writes, as a USRP would."""
    values = {"rx_rate": pmt.from_double(rate)}
    if frequency is not None:
        values["rx_freq"] = pmt.from_double(frequency)
    if unix_time is not None and unix_time > 0:
        seconds, fraction = divmod(unix_time, 1)
        values["rx_time"] = pmt.make_tuple(pmt.from_uint64(int(seconds)), pmt.from_double(fraction))
    for key, value in values.items():
        block.add_item_tag(0, block.nitems_written(0), pmt.intern(key), value)


class recording_source(GuardedBlock):
    """Any recording that the commands read, with rx_rate, rx_freq and rx_time tags."""

    def __init__(
        self,
        path: str | Path | Recording,
        sample_rate: float | None = None,
        center_frequency: float | None = None,
        format: str | None = None,
        repeat: bool = False,
    ) -> None:
        super().__init__("recording_source", None, [np.complex64])
        self.recording = (
            path
            if isinstance(path, Recording)
            else open_recording(path, sample_rate or None, center_frequency or None, format or None)
        )
        self._repeat = repeat
        self.set_min_output_buffer(0, _BUFFER_SAMPLES)
        if self.recording.leftover_bytes:
            self.counts["bytes of a last sample cut short"] = self.recording.leftover_bytes

    def begin_run(self) -> None:
        self._played = 0

    def start(self) -> bool:
        # Few, large reads. By now this is the size that the buffer really has.
        self.set_min_noutput_items(max(1, min(self.max_output_buffer(0), _BUFFER_SAMPLES) // 4))
        self._untagged = True  # After unlock() too, for a block that has just been connected.
        return super().start()

    def process(self, inputs: list[Any], outputs: list[Any]) -> int:
        count = self._play(outputs)
        self._played += max(0, count)
        return count

    def _play(self, outputs: list[Any]) -> int:
        laps, position = divmod(self._played, self.recording.sample_count)
        if laps and not self._repeat:
            return WORK_DONE
        stretch = self.recording.stretch_at(position)
        if self._untagged and position != stretch.start:
            tag_tuning(self, stretch.rate, stretch.frequency, None)
        self._untagged = False
        if position == stretch.start:
            tag_tuning(self, stretch.rate, stretch.frequency, None if laps else stretch.unix_time)
        return self.recording.read_within_capture(position, outputs[0])
