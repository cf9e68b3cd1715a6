"""Print where this Python looks for packages under a prefix, relative to that prefix."""

import os
import site
import sys

prefix = os.path.abspath(sys.argv[1])
searched = [os.path.relpath(path, prefix) for path in site.getsitepackages()]
usual = f"lib/python{sys.version_info.major}.{sys.version_info.minor}/site-packages"
print(next((path for path in searched if path.startswith("lib")), usual))
