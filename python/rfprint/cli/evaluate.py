"""rfprint evaluate"""

import argparse

from . import evaluate_classifier, evaluate_fingerprint
from .options import add_kinds

KINDS = {
    "fingerprint": (
        evaluate_fingerprint,
        "the fingerprint paper's grid, beside the default method",
    ),
    "classifier": (evaluate_classifier, "the statistics paper's classifiers, beside the default"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_kinds(parser, KINDS)


def run(arguments: argparse.Namespace) -> None:
    KINDS[arguments.kind][0].run(arguments)
