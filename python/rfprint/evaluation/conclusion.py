"""How an evaluation ends, and what it gives to its caller."""

from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar

from .runner import Runner
from .workspace import Workspace

Table = list[dict[str, Any]]


class Evaluation(NamedTuple):
    report: Path  # index.html. The tables lie beside it.
    results: Table  # The rows of results.csv, best first.
    baselines: Table  # The rows of baselines.csv: the default, then the controls.
    verdict: str
    warnings: list[str]


class Conclusion(NamedTuple):
    tables: tuple[Table, Table]  # The results and the baselines, once they are written.
    page: str
    verdict: str
    warnings: Iterable[str]


class _Run(Protocol):
    workspace: Workspace

    def work(self, runner: Runner) -> None: ...


Run = TypeVar("Run", bound=_Run)


def carry_out(run: Run, runner: Runner, conclude: Callable[[Run], Conclusion]) -> Evaluation:
    with closing(run.workspace) as workspace:
        run.work(runner)
        tables, page, verdict, warnings = conclude(run)
        workspace.write_text("index.html", page)
        return Evaluation(workspace.folder / "index.html", *tables, verdict, list(warnings))
