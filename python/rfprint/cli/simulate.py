"""rfprint simulate"""

import argparse

from . import simulate_ble, simulate_ism

KINDS = {
    "ble": (simulate_ble, "BLE radios to enrol, then their packets among impostors'"),
    "ism": (
        simulate_ism,
        "WiFi, Bluetooth, Zigbee, tones and jammers, through rooms and receivers",
    ),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    kinds = parser.add_subparsers(dest="kind", required=True)
    for name, (module, summary) in KINDS.items():
        module.add_arguments(kinds.add_parser(name, help=summary, description=f"{summary}."))


def run(arguments: argparse.Namespace) -> None:
    KINDS[arguments.kind][0].run(arguments)
