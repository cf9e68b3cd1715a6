"""`evaluate` as a Python call. Its keywords go through the command's parser, so the two agree."""

import argparse
import inspect
import logging
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NoReturn

from ...core.errors import InputError, require
from ...evaluation.conclusion import Evaluation
from ...evaluation.plugins import Plugin
from .command import KINDS

_TAKE_OBJECTS = ("detector", "features", "method")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(message)


def evaluate(
    kind: str, data: str | Path | Iterable[str | Path], out: str | Path, **options: Any
) -> Evaluation:
    """`kind` is `fingerprint` or `classifier`, and each keyword is the command's flag of that name.

    `detector`, `features` and `method` also take estimators and functions, alone or in a list.
    """
    require(kind in KINDS, f"{kind!r} is not one of {', '.join(KINDS)}")
    require("estimate" not in options, "estimate is for the command")
    module, parser = KINDS[kind][0], _Parser(allow_abbrev=False, add_help=False)
    module.add_arguments(parser)
    plugins: dict[str, Plugin] = {}
    words = [f"--out={out}", "--yes"]
    for key, value in options.items():
        flag = f"--{key.replace('_', '-')}"
        if value is True:
            words.append(flag)
        elif value is not None and value is not False:
            items = list(value) if isinstance(value, list | tuple) else [value]
            if key in _TAKE_OBJECTS:
                items = [_name_for(item, plugins) for item in items]
            texts = [",".join(map(str, items))] if key == "alphas" else items
            words += [f"{flag}={text}" for text in texts]
    paths = [data] if isinstance(data, str | os.PathLike) else data
    arguments = parser.parse_args([*words, "--", *map(str, paths)])
    return module.evaluate(arguments, logging.getLogger("rfprint").info, plugins)


def _name_for(item: Any, plugins: dict[str, Plugin]) -> str:
    if isinstance(item, str):
        return item
    maker = item if inspect.isroutine(item) or inspect.isclass(item) else type(item)
    name = f"{maker.__module__.partition('.')[0]}:{maker.__name__.strip('<>')}"
    name += f"_{len(plugins) + 1}" * (name in plugins)
    plugins[name] = Plugin.of(name, item)
    return name
