"""Framing as a block."""

import math
from typing import Any

import numpy as np
from gnuradio import gr

from ..core.errors import require
from ..core.streams import Samples
from ..fingerprint.spectral.energies import MAX_FFT_SIZE
from .runtime.burst_tags import BurstStart, burst_starts, mark_burst
from .runtime.guarded import GuardedBlock
from .runtime.itemwise import enlarge_output


class framer(GuardedBlock):
    """Cuts a stream into overlapping frames. No frame straddles two bursts, and the first frame
    of each carries its tags, with `packet_len` counting frames. An untagged stream is one burst."""

    def __init__(self, frame_length: int = 2048, hop: int = 819) -> None:
        require(1 <= frame_length <= MAX_FFT_SIZE, "frame_length must lie between 1 and 65,536")
        require(hop >= 1, "hop must be at least 1")
        super().__init__("framer", [np.complex64], [(np.complex64, (frame_length,))])
        self.set_tag_propagation_policy(gr.TPP_DONT)
        enlarge_output(self)
        self._length, self._hop = frame_length, hop
        self._begin(None)

    def start(self) -> bool:
        self._begin(None)
        return super().start()

    def _begin(self, burst: BurstStart | None) -> None:
        self._held: Samples = np.empty(0, np.complex64)
        self._skip = 0  # Where the hop is longer than the frame.
        self._remaining = max(0, burst.length) if burst else math.inf
        self._unannounced = burst and burst._replace(length=self._frames_in(burst.length))
        if self._unannounced and not self._unannounced.length:
            self.counts["bursts shorter than a frame"] += 1

    def _frames_in(self, samples: int) -> int:
        return max(0, (samples - self._length) // self._hop + 1)

    def forecast(self, wanted: int, inputs: int) -> list[int]:
        return [0 if len(self._held) >= self._length else 1]

    def process(self, inputs: list[Any], outputs: list[Any]) -> int:
        samples, out = inputs[0], outputs[0]
        starts = burst_starts(self, len(samples))
        made, used = self._emit(out, 0), 0
        for end in [*(index for index in starts if index), len(samples)]:
            if made == len(out):
                break
            if used in starts:
                self._begin(starts[used])
            self._hold(samples[used:end])
            made, used = self._emit(out, made), end
        self.consume(0, used)
        return made

    def _hold(self, samples: Samples) -> None:
        inside = int(min(len(samples), self._remaining))
        skipped = min(self._skip, inside)
        self._remaining, self._skip = self._remaining - inside, self._skip - skipped
        self._held = np.concatenate([self._held, samples[skipped:inside]])

    def _emit(self, out: Any, made: int) -> int:
        count = min(self._frames_in(len(self._held)), len(out) - made)
        if count:
            if self._unannounced:
                mark_burst(self, made, self._unannounced)
                self._unannounced = None
            frames = np.lib.stride_tricks.sliding_window_view(self._held, self._length)
            out[made : made + count] = frames[:: self._hop][:count]
            self._skip = max(0, count * self._hop - len(self._held))
            self._held = self._held[count * self._hop :]
        return made + count
