"""Runs a library that damaged input can crash, where a crash harms nothing."""

import faulthandler
import os
import pickle
import signal
from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")


def in_a_child(read: Callable[[], Result]) -> Result:
    """Returns or raises what `read` does, and raises ChildProcessError if it crashes.

    Not through multiprocessing, which a pool's worker may not use, and which copies arrays twice.
    """
    receiving, sending = os.pipe()
    if not (child := os.fork()):
        try:
            os.close(receiving)
            faulthandler.disable()
            try:
                outcome: Result | Exception = read()
            except Exception as error:
                outcome = error
            with open(sending, "wb") as pipe:
                pickle.dump(outcome, pipe, pickle.HIGHEST_PROTOCOL)
        finally:
            os._exit(0)
    os.close(sending)
    try:
        with open(receiving, "rb") as answer:
            outcome = pickle.load(answer)
    except (EOFError, pickle.UnpicklingError):
        raise ChildProcessError("it made the reader crash or run out of memory") from None
    finally:
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
    if isinstance(outcome, Exception):
        raise outcome
    return outcome
