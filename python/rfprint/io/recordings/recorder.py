"""An engine that writes its stream as SigMF, with a new capture after each gap or retune."""

from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ...core.errors import require
from ...core.streams import Event, Samples, Stretch
from ...core.units import megahertz
from .samples import SampleFormat
from .sigmf_writer import SigmfWriter, unused_paths

MOST_CAPTURES = 2_000  # The metadata is written anew for each.


class Recorder:
    """The files appear with the first samples, whose tags may correct the rate."""

    def __init__(
        self, path: Path, datatype: SampleFormat, fields: dict[str, Any], files: ExitStack
    ) -> None:
        self.meta_path, _ = unused_paths(path)
        self._datatype, self._fields, self._files = datatype, fields, files
        self.writer: SigmfWriter | None = None
        self.counts = Counter({"captures": 0})
        self.settled = 0

    def begin(self, stretch: Stretch) -> None:
        rate, frequency, self.settled, _, unix_time = stretch
        if self.writer is None:
            self._rate = rate
            self.writer = self._files.enter_context(
                SigmfWriter(
                    self.meta_path, rate, frequency, self._datatype.name, self._fields, unix_time
                )
            )
        else:
            ending = f"so {self.meta_path} ends there"
            changed = f"the rate changed to {megahertz(rate, 'MS/s')} and SigMF holds only one"
            require(rate == self._rate, f"{changed}, {ending}")
            full = f"the limit is {MOST_CAPTURES:,} gaps and retunes"
            require(self.counts["captures"] < MOST_CAPTURES, f"{full}, {ending}")
            self.writer.begin_capture(frequency, unix_time)
        self.counts["captures"] += 1

    def feed(self, samples: Samples) -> list[Event]:
        if self.writer:
            self.writer.write(samples)
        self.settled += len(samples)
        return []

    def finish(self) -> list[Event]:
        return []
