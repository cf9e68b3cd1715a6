"""Lets a Python call take a command's flags as keywords, so that the two agree."""

import argparse
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NoReturn

from ...core.errors import InputError


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(message)


def as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def parse_keywords(
    add_arguments: Callable[[argparse.ArgumentParser], None],
    keywords: Mapping[str, Any],
    positionals: Sequence[object],
) -> argparse.Namespace:
    """True gives a bare flag, None and False give none, and a list repeats it."""
    parser, words = _Parser(allow_abbrev=False, add_help=False), []
    add_arguments(parser)
    for key, value in keywords.items():
        flag = f"--{key.replace('_', '-')}"
        if value is True:
            words.append(flag)
        elif value is not None and value is not False:
            words += [f"{flag}={item}" for item in as_list(value)]
    return parser.parse_args([*words, "--", *map(str, positionals)])
