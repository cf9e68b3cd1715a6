"""Pre-emphasis as a block."""

import numpy as np

from ..core.errors import require
from ..core.streams import Samples
from .runtime.burst_tags import burst_starts
from .runtime.itemwise import ItemwiseBlock

_SAMPLES_PER_CALL = 1 << 16


class pre_emphasis(ItemwiseBlock):
    """y[n] = x[n] - alpha x[n-1], where x[-1] is 0 at the start of the stream and of each burst."""

    def __init__(self, alpha: float = 0.97) -> None:
        super().__init__("pre_emphasis", np.complex64, np.complex64)
        self.set_alpha(alpha)
        self._last = np.complex64(0)
        self.set_output_multiple(_SAMPLES_PER_CALL)

    # The scheduler sizes the buffer before a block from its output multiple. That would lose the
    # tail of the stream, so it is set only while buffers are being allocated.
    def start(self) -> bool:
        self.set_output_multiple(1)
        return super().start()

    def stop(self) -> bool:
        self.set_output_multiple(_SAMPLES_PER_CALL)
        return super().stop()

    def set_alpha(self, alpha: float) -> None:
        require(0 <= alpha <= 1, "alpha must lie between 0 and 1")
        self._alpha = np.float32(alpha)

    def convert(self, items: Samples) -> Samples:
        previous = np.concatenate([[self._last], items[:-1]])
        previous[list(burst_starts(self, len(items)))] = 0
        if self.nitems_read(0) == 0:
            previous[0] = 0
        self._last = items[-1]
        previous.view(np.float32)[:] *= self._alpha
        return np.subtract(items, previous, out=previous)
