"""The frame-to-signal aggregator."""

from typing import Any

import numpy as np

from ..errors import require
from ..models.thresholds import burst_score
from ..streams import Record
from .burst_tags import BurstStart, burst_starts
from .guarded import GuardedBlock
from .messages import Outlet, record_of

MOST_FRAMES = 1 << 20


class aggregator(GuardedBlock):
    """Frame errors in; a verdict for each burst out of `signals`.

    A burst is accepted when at least `vote_share` of its frames are within `threshold`. Until a
    burst is tagged, every `frames` frames count as one.
    """

    def __init__(
        self, threshold: float = 1.0, vote_share: float = 0.5, frames: int = 73, live: bool = False
    ) -> None:
        require(1 <= frames <= MOST_FRAMES, f"frames must lie between 1 and {MOST_FRAMES:,}")
        super().__init__("aggregator", [np.float32], None)
        self.set_threshold(threshold)
        self.set_vote_share(vote_share)
        self._outlet, self._untagged_length = Outlet(self, "signals", live), frames
        self._begin(None)

    def set_threshold(self, threshold: float) -> None:
        self._threshold = threshold

    def set_vote_share(self, vote_share: float) -> None:
        require(0 <= vote_share <= 1, "vote_share must lie between 0 and 1")
        self._vote_share = vote_share

    def start(self) -> bool:
        if self.nitems_read(0) == 0:
            self._begin(None)
        return True

    def forecast(self, wanted: int, inputs: int) -> list[int]:
        return [1]

    def _begin(self, burst: BurstStart | None) -> None:
        self._pieces: list[Any] = []
        self._missing = min(max(1, burst.length), MOST_FRAMES) if burst else self._untagged_length
        self._identity: Record = {}
        try:
            self._identity = record_of(burst.identity) if burst else {}
        except (TypeError, ValueError):
            self.counts["malformed tags"] += 1

    def process(self, inputs: list[Any], outputs: list[Any]) -> int:
        errors, used = inputs[0], 0
        starts = burst_starts(self, len(errors))
        for end in [*(index for index in starts if index), len(errors)]:
            if used in starts:
                if self._pieces:
                    self._send(np.concatenate(self._pieces), whole=False)
                self._begin(starts[used])
            while used < end:
                taken = min(self._missing, end - used)
                self._pieces.append(errors[used : used + taken].copy())
                self._missing, used = self._missing - taken, used + taken
                if not self._missing:
                    self._send(np.concatenate(self._pieces), whole=True)
                    self._begin(None)
        self.consume(0, used)
        return 0

    def _send(self, errors: Any, whole: bool) -> None:
        score = burst_score(errors, self._vote_share)
        verdict = (
            "inconclusive" if not whole else "accept" if score <= self._threshold else "reject"
        )
        self.counts[verdict] += 1
        result = {
            "frames": len(errors),
            "frames_passed": int(np.count_nonzero(errors <= self._threshold)),
            "score": score,
            "threshold": self._threshold,
            "verdict": verdict,
        }
        self._outlet.send(self._identity | result)
