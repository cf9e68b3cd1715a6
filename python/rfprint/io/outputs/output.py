"""The one interface of everything that events are sent to."""

from collections import Counter
from collections.abc import Collection

from ...core.streams import Record


class Output:
    """Gets each event whose `event` is among `kinds`, from one thread at a time.

    An `OSError` from `write` loses that event alone, and is counted under `loss`.
    """

    loss: str

    def __init__(self, kinds: Collection[str]) -> None:
        self.kinds = kinds
        self.counts: Counter[str] = Counter()

    def write(self, event: Record) -> None:
        raise NotImplementedError

    def close(self) -> None:
        pass
