"""rfprint simulate"""

import argparse

from ..common.options import add_kinds
from . import ble, ism

KINDS = {
    "ble": (ble, "BLE radios to enrol, then their packets among impostors'"),
    "ism": (
        ism,
        "WiFi, Bluetooth, Zigbee, tones and jammers, through rooms and receivers",
    ),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_kinds(parser, KINDS)


def run(arguments: argparse.Namespace) -> None:
    KINDS[arguments.kind][0].run(arguments)
