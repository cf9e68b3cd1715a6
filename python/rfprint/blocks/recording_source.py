"""Plays a recording into a flowgraph."""

from pathlib import Path
from typing import Any

import numpy as np

from ..io.recordings.formats import open_recording
from ..io.recordings.recording import Recording
from .runtime.guarded import WORK_DONE, GuardedBlock
from .runtime.source_tags import tag_first_position, tag_tuning

_BUFFER_SAMPLES = 1 << 19


class recording_source(GuardedBlock):
    """Any recording that the commands read, with rx_rate, rx_freq and rx_time tags.

    It plays `duration` seconds from `start`, or all that is left.
    """

    def __init__(
        self,
        path: str | Path | Recording,
        sample_rate: float | None = None,
        center_frequency: float | None = None,
        format: str | None = None,
        repeat: bool = False,
        variable: str | None = None,
        start: float = 0.0,
        duration: float | None = None,
    ) -> None:
        super().__init__("recording_source", None, [np.complex64])
        if not isinstance(path, Recording):
            given = (sample_rate or None, center_frequency or None, format or None)
            path = open_recording(path, *given, variable=variable or None)
        self.recording, self._repeat = path, repeat
        self.span = self.recording.span(start, duration)
        self.set_min_output_buffer(0, _BUFFER_SAMPLES)
        self.counts.update(self.recording.remarks)

    def begin_run(self) -> None:
        self._played = 0

    def start(self) -> bool:
        # Few, large reads. By now this is the size that the buffer really has.
        self.set_min_noutput_items(max(1, min(self.max_output_buffer(0), _BUFFER_SAMPLES) // 4))
        self._untagged = True  # After unlock() too, for a block that has just been connected.
        return super().start()

    def process(self, inputs: list[Any], outputs: list[Any]) -> int:
        laps, into_lap = divmod(self._played, len(self.span))
        if laps and not self._repeat:
            return WORK_DONE
        recording, position = self.recording, self.span[into_lap]
        capture, end = recording.capture_at(position)
        if not self._played:
            tag_first_position(self, position)
        begins = position == capture.start or not into_lap
        if begins or self._untagged:
            moment = capture.unix_time if begins and not laps else None
            if moment is not None:
                moment += (position - capture.start) / recording.rate
            tag_tuning(self, recording.rate, capture.frequency, moment)
        self._untagged = False
        room = outputs[0][: min(end, self.span.stop) - position]
        count = recording.storage.read_into(position, room)
        self._played += count
        return count
