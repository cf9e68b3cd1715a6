"""`evaluate` as a Python call. Its keywords go through the command's parser, so the two agree."""

import inspect
import logging
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ...core.errors import require
from ...evaluation.conclusion import Evaluation
from ...evaluation.plugins import Plugin
from ..common.keywords import as_list, parse_keywords
from .command import KINDS

_TAKE_OBJECTS = ("detector", "features", "method")


def evaluate(
    kind: str, data: str | Path | Iterable[str | Path], out: str | Path, **options: Any
) -> Evaluation:
    """`kind` is `fingerprint` or `classifier`, and each keyword is the command's flag of that name.

    `detector`, `features` and `method` also take estimators and functions, alone or in a list.
    """
    require(kind in KINDS, f"{kind!r} is not one of {', '.join(KINDS)}")
    require("estimate" not in options, "estimate is for the command")
    module, plugins = KINDS[kind][0], dict[str, Plugin]()
    for key, value in options.items():
        if key in _TAKE_OBJECTS and value is not None:
            options[key] = [_name_for(item, plugins) for item in as_list(value)]
    if options.get("alphas") is not None:
        options["alphas"] = ",".join(map(str, as_list(options["alphas"])))
    paths = [data] if isinstance(data, str | os.PathLike) else list(data)
    arguments = parse_keywords(module.add_arguments, options | {"out": out, "yes": True}, paths)
    return module.evaluate(arguments, logging.getLogger("rfprint").info, plugins)


def _name_for(item: Any, plugins: dict[str, Plugin]) -> str:
    if isinstance(item, str):
        return item
    maker = item if inspect.isroutine(item) or inspect.isclass(item) else type(item)
    name = f"{maker.__module__.partition('.')[0]}:{maker.__name__.strip('<>')}"
    name += f"_{len(plugins) + 1}" * (name in plugins)
    plugins[name] = Plugin.of(name, item)
    return name
