import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

ROOT = Path(__file__).parents[1]

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=30,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def recordings():
    folder = ROOT.parent / "shared" / "recordings"
    if not folder.is_dir():
        pytest.skip("other people's recordings are not beside this checkout")
    return folder


@pytest.fixture(scope="session")
def rfprint_command():
    """Runs the real command. With --json, `.records` holds the parsed lines."""

    def run(*words, status=0, stdin=None, **options):
        words = [str(word) for word in words]
        command = [sys.executable, ROOT / "apps" / "rfprint", *words]
        done = subprocess.run(command, capture_output=True, input=stdin, **options)
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert done.returncode == status, done.stderr
        if status == 2:
            assert "Traceback" not in done.stderr
            assert done.stderr.splitlines()[-1].startswith("rfprint: ")
        if "--json" in words:
            done.records = [json.loads(line) for line in done.stdout.splitlines()]
        return done

    return run
