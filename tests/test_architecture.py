"""Imports point one way, as docs/architecture.md draws them."""

import ast

from places import ROOT

PACKAGE = ROOT / "python" / "rfprint"
# Each may import only those before it, and the single modules beside them.
LAYERS = [
    "ble",
    "io",
    "features",
    "simulation",
    "models",
    "training",
    "evaluation",
    "gui",
    "blocks",
    "cli",
]
TRAINING_LIBRARIES = {"torch", "sklearn", "xgboost"}


def imports():
    for path in PACKAGE.glob("*/*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from ((path, alias.name.split(".")[0]) for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.level != 1:
                names = [node.module] if node.module else [alias.name for alias in node.names]
                yield from ((path, name.split(".")[0]) for name in names)


def test_no_layer_imports_a_later_one():
    upward = [
        (str(path), name)
        for path, name in imports()
        if name in LAYERS
        if LAYERS.index(name) > LAYERS.index(path.parent.name)
    ]
    assert upward == []


def test_only_training_and_evaluation_import_a_training_library():
    layers = {path.parent.name for path, name in imports() if name in TRAINING_LIBRARIES}
    assert layers == {"training", "evaluation"}
