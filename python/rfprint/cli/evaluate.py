"""rfprint evaluate"""

import argparse

from . import evaluate_classifier, evaluate_fingerprint

KINDS = {
    "fingerprint": (
        evaluate_fingerprint,
        "the fingerprint paper's grid, beside the default method",
    ),
    "classifier": (evaluate_classifier, "the statistics paper's classifiers, beside the default"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    kinds = parser.add_subparsers(dest="kind", required=True)
    for name, (module, summary) in KINDS.items():
        module.add_arguments(kinds.add_parser(name, help=summary, description=f"{summary}."))


def run(arguments: argparse.Namespace) -> None:
    KINDS[arguments.kind][0].run(arguments)
