"""Plays standard input into a flowgraph."""

import os
import select
from typing import Any

import numpy as np

from ..core.errors import InputError, require
from ..io.recordings.misfit import ENOUGH_BYTES, require_fit
from ..io.recordings.recording import CUT_SHORT
from ..io.recordings.samples import SampleFormat
from ..io.recordings.signatures import announced_by
from .runtime.guarded import WORK_DONE, GuardedBlock
from .runtime.internals import never_rest
from .runtime.source_tags import tag_first_position

_BUFFER_SAMPLES = 1 << 18


class PipeSource(GuardedBlock):
    """Raw samples from a file descriptor. It never blocks for long, so it can be stopped."""

    def __init__(self, descriptor: int, sample_format: SampleFormat, skipped: int = 0) -> None:
        super().__init__("pipe_source", None, [np.complex64])
        self._descriptor, self._format = descriptor, sample_format
        self._partial = b""
        self._first, self._bytes_to_skip = skipped, skipped * sample_format.sample_bytes
        self._beginning: bytes | None = b""  # Until there is enough of it to judge the format by.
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
        self._check_format(data[len(self._partial) :], ended)
        skipped = min(len(data), self._bytes_to_skip)
        data, self._bytes_to_skip = data[skipped:], self._bytes_to_skip - skipped
        require(not (ended and self._bytes_to_skip), "standard input ended before --start")
        count = len(self._format.decode(data, outputs[0]))
        if count:
            tag_first_position(self, self._first)
            self._first = 0
        self._partial = data[count * size :]
        if ended and not count:
            if self._partial:
                self.counts[CUT_SHORT] = len(self._partial)
            return WORK_DONE
        return count

    def _check_format(self, data: bytes, ended: bool) -> None:
        if self._beginning is None:
            return
        self._beginning += data[:ENOUGH_BYTES]
        if ended or len(self._beginning) >= ENOUGH_BYTES:
            beginning, self._beginning = self._beginning, None
            try:
                require(announced_by(beginning) == "raw", "it is not bare samples; name the file")
                require_fit(beginning, self._format)
            except InputError as error:
                raise InputError(f"standard input: {error}") from None
