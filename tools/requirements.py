"""What pip must install beside this machine's GNU Radio. Arguments name the extras to add.

It is also how a wheel gets its dependencies, through scikit-build-core's `dynamic_metadata`.
"""

import subprocess
import sys
from pathlib import Path

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

PYPROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())


def dependencies():
    """GNU Radio breaks under a NumPy other than its own, and pip does not know that."""
    # -E, since pip hides the machine's packages from a build through PYTHONPATH.
    command = [sys.executable, "-E", "-c", "import numpy; print(numpy.__version__)"]
    version = subprocess.run(command, capture_output=True, text=True).stdout
    numpy = f"numpy=={'.'.join(version.split('.')[:2])}.*" if version else "numpy"
    return [numpy, *PYPROJECT["tool"]["rfprint"]["dependencies"]]


def dynamic_metadata(field, settings=None):
    return dependencies()


if __name__ == "__main__":
    extras = PYPROJECT["project"]["optional-dependencies"]
    print(*dependencies(), *(line for name in sys.argv[1:] for line in extras[name]), sep="\n")
