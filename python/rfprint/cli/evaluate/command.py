"""rfprint evaluate"""

import argparse

from ..common.options import add_kinds
from ..common.output import note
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
    module = KINDS[arguments.kind][0]
    if evaluation := module.evaluate(arguments, note, {}):
        module.print_table(evaluation)
        for line in (evaluation.verdict, *evaluation.warnings, f"wrote {evaluation.report}"):
            note(line)
