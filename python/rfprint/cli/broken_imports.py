"""Turns a library that fails to load into one line."""

import io
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr

from ..core.errors import InputError

_TRAINING_PACKAGES = {"torch", "sklearn", "xgboost", "joblib", "jinja2", "threadpoolctl"}


@contextmanager
def quiet_unless_it_works() -> Iterator[None]:
    """A library that was built for another NumPy prints pages before it raises."""
    with redirect_stderr(held := io.StringIO()):
        yield
    sys.stderr.write(held.getvalue())


def explained(error: Exception) -> InputError | None:
    """None where the error did not come from loading a module."""
    if isinstance(error, ModuleNotFoundError) and error.name in _TRAINING_PACKAGES:
        install = f"{sys.executable} -m pip install '.[train]'"
        return InputError(f"this needs {error.name}; in gr-rfprint's source, run: {install}")
    loading = [
        frame.f_globals["__name__"]
        for frame, _ in traceback.walk_tb(error.__traceback__)
        if frame.f_code.co_name == "<module>"
    ]
    if not (loading or isinstance(error, ImportError)):
        return None
    name = getattr(error, "name", None) if isinstance(error, ImportError) else None
    cause = next(iter(str(error.__cause__ or error).strip().splitlines()), type(error).__name__)
    what = name or (loading[-1] if loading else "a library")
    return InputError(
        f"{what} does not load ({cause}); run rfprint doctor, which says what to mend"
    )
