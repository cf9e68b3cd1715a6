"""Where things are in the checkout."""

import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
FIXTURES = ROOT / "tests" / "fixtures"
COMMAND = [sys.executable, str(ROOT / "apps" / "rfprint")]
