"""Paths as users write them."""

import os
from pathlib import Path


def expanded(path: str | Path) -> Path:
    """As in a shell, `~name` stays as it is where no user has that name. pathlib would raise."""
    return Path(os.path.expanduser(path))
