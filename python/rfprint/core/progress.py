"""Progress on stderr, for work that turns out to be long."""

import sys
import threading
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm

tqdm.set_lock(threading.RLock())  # Its own would load multiprocessing, at every start.


def progress(steps: Iterable[Any] | None, description: str, **options: Any) -> Any:
    pace = 0.1 if sys.stderr.isatty() else 10
    return tqdm(steps, description, delay=2, leave=False, mininterval=pace, **options)
