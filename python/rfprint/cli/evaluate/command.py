"""rfprint evaluate"""

import argparse

from ..common.options import add_kinds
from . import classifier, fingerprint

KINDS = {
    "fingerprint": (
        fingerprint,
        "the fingerprint paper's grid, beside the default method",
    ),
    "classifier": (classifier, "the statistics paper's classifiers, beside the default"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_kinds(parser, KINDS)


def run(arguments: argparse.Namespace) -> None:
    KINDS[arguments.kind][0].run(arguments)
