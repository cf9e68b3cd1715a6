"""Plays standard input into a flowgraph."""

import os
import select
from typing import Any

import numpy as np

from ..io.recordings.samples import SampleFormat
from .runtime.guarded import WORK_DONE, GuardedBlock
from .runtime.internals import never_rest

_BUFFER_SAMPLES = 1 << 18


class PipeSource(GuardedBlock):
    """Raw samples from a file descriptor. It never blocks for long, so it can be stopped."""

    def __init__(self, descriptor: int, sample_format: SampleFormat) -> None:
        super().__init__("pipe_source", None, [np.complex64])
        self._descriptor, self._format = descriptor, sample_format
        self._partial = b""
        self.set_min_output_buffer(0, _BUFFER_SAMPLES)
        never_rest(self)

    def process(self, inputs: list[Any], outputs: list[Any]) -> int:
        size = self._format.sample_bytes
        room = len(outputs[0]) * size - len(self._partial)
        pieces, ended, wait = [self._partial], False, 0.1
        while room and not ended and select.select([self._descriptor], [], [], wait)[0]:
            pieces.append(os.read(self._descriptor, min(room, 1 << 20)))
            room, ended, wait = room - len(pieces[-1]), not pieces[-1], 0
        data = b"".join(pieces)
        count = len(self._format.decode(data, outputs[0]))
        self._partial = data[count * size :]
        if ended and not count:
            if self._partial:
                self.counts["bytes of a last sample cut short"] = len(self._partial)
            return WORK_DONE
        return count
