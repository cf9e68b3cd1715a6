"""For a command whose real product is a file, and not what it prints."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO


class _Unbreakable:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        try:
            self._stream.write(text)
            self._stream.flush()
        except BrokenPipeError:
            with open(os.devnull, "w") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())
        return len(text)

    def flush(self) -> None:
        """Each write does."""


@contextmanager
def outlasting_readers() -> Iterator[None]:
    """Once a reader such as `head` has gone, what is printed for it is dropped."""
    out: Any = _Unbreakable(sys.stdout)
    errors: Any = _Unbreakable(sys.stderr)
    with redirect_stdout(out), redirect_stderr(errors):
        yield
