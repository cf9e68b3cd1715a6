"""Print every requirement in pyproject.toml, extras included, for pip."""

from pathlib import Path

import tomli

project = tomli.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
for group in (project["dependencies"], *project["optional-dependencies"].values()):
    print(*group, sep="\n")
