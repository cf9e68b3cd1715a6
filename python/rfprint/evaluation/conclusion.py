"""What an evaluation gives to its caller."""

from pathlib import Path
from typing import Any, NamedTuple


class Evaluation(NamedTuple):
    report: Path  # index.html. The tables lie beside it.
    results: list[dict[str, Any]]  # The rows of results.csv, best first.
    baselines: list[dict[str, Any]]  # The rows of baselines.csv: the default, then the controls.
    verdict: str
    warnings: list[str]
