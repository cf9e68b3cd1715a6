"""rfprint simulate"""

import argparse

from . import simulate_ble, simulate_ism
from .options import add_kinds

KINDS = {
    "ble": (simulate_ble, "BLE radios to enrol, then their packets among impostors'"),
    "ism": (
        simulate_ism,
        "WiFi, Bluetooth, Zigbee, tones and jammers, through rooms and receivers",
    ),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_kinds(parser, KINDS)


def run(arguments: argparse.Namespace) -> None:
    KINDS[arguments.kind][0].run(arguments)
