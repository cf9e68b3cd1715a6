"""The arguments of monitor. Each can also stand in a YAML file, under the flag's name."""

import argparse
from pathlib import Path
from typing import Any, cast

from ...classifier.jamming import DEFAULT_AIRTIME
from ...core.errors import require
from ...fingerprint.devices.device import parse_name
from ..common.options import (
    add_json_option,
    add_pcapng_option,
    between,
    checked,
    false_reject,
    share,
)
from ..common.sources import SOURCE_HELP, add_source_options, parse_channel
from .config import Key, KeyRecorder
from .visitors import FLOOD_SECONDS, MOST_ADDRESSES

SPARSE_EVENTS = ("alert", "end", "state", "heartbeat")
EVENTS = (*SPARSE_EVENTS, "verdict", "segment")


def _events(text: str) -> set[str]:
    names = {name.strip().lower().removesuffix("s") for name in text.split(",")}
    require(names <= {*EVENTS, "all"}, f"{text!r}: choose from {', '.join(EVENTS)} and all")
    return set(EVENTS) if "all" in names else names


def _megabytes(text: str) -> int:
    return round(between(1, 1e9, float)(text) * 1e6)


def _listening_address(text: str) -> tuple[str, int]:
    host, _, port = text.strip().rpartition(":")
    require(
        port.isascii() and port.isdigit() and len(port) <= 5 and 0 < int(port) < 1 << 16,
        f"{text!r}: write [HOST:]PORT, such as 9464 or 0.0.0.0:9464",
    )
    return host.removeprefix("[").removesuffix("]") or "127.0.0.1", int(port)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", type=Path, metavar="FILE", help="YAML; flags override it")
    keys: dict[str, Key] = {}
    parser.set_defaults(keys=keys)
    _add_keys(cast(argparse.ArgumentParser, KeyRecorder(parser, keys)))


def _add_keys(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="SOURCE", nargs="?", help=SOURCE_HELP)
    add_source_options(parser)
    seconds: dict[str, Any] = {"type": between(0.01, 1e9, float), "metavar": "SECONDS"}

    add = parser.add_argument_group("verification").add_argument
    add("--devices", type=Path, metavar="DIR", help="verify the devices enrolled here")
    add("--claim", metavar="NAME", help="judge every packet against this device")
    add("--false-reject", type=false_reject, metavar="RATE", help="instead of the enrolled one")
    add("--state", type=Path, metavar="FILE", help="instead of DIR/state*.json")
    add("--silence", default=300.0, help="alert after this long unheard (default 300)", **seconds)
    add(
        "--expect",
        action="append",
        metavar="NAME",
        help="only this device, by name or address, may not go silent; may be repeated",
    )
    add("--alert-connections", action="store_true", help="alert on a request to connect to one")
    add(
        "--alert-flood",
        type=between(10, MOST_ADDRESSES),
        metavar="COUNT",
        help=f"alert when this many new addresses appear within {FLOOD_SECONDS:g} s",
    )

    add = parser.add_argument_group("classification").add_argument
    add("--classify", action=argparse.BooleanOptionalAction, default=None, help="on by default")
    add("--model", type=Path, metavar="FILE", help="from `rfprint train`; the default is bundled")
    add(
        "--watch",
        type=checked(parse_channel),
        action="append",
        metavar="CHANNEL",
        help="for jamming, such as zigbee:15; may be repeated (default: the advertising channels)",
    )
    add(
        "--jamming-airtime",
        type=share(0.01, 0.99),
        default=DEFAULT_AIRTIME,
        metavar="SHARE",
        help="of a tone or unknown signal that raises an alert (default 0.5)",
    )

    add_json_option(parser)
    add_pcapng_option(parser)
    add = parser.add_argument_group("outputs").add_argument
    add("--log", type=Path, metavar="FILE", help="append JSON Lines")
    add(
        "--events",
        type=checked(_events),
        metavar="KINDS",
        help=f"of {','.join(EVENTS)} (default: all for --json, otherwise the first four)",
    )
    add("--heartbeat", default=60.0, help="between heartbeats (default 60)", **seconds)
    add("--sensor", type=checked(parse_name), metavar="NAME", help="default: the host's name")
    add("--mqtt", metavar="URL", help="publish to mqtt[s]://[USER@]HOST[:PORT][/PREFIX]")
    add("--mqtt-password-file", type=Path, metavar="FILE")
    add("--mqtt-ca", type=Path, metavar="FILE", help="trust this instead of the system's CAs")
    add("--mqtt-cert", type=Path, metavar="FILE", help="a client certificate")
    add("--mqtt-key", type=Path, metavar="FILE", help="its private key")
    add("--home-assistant", action="store_true", help="announce devices and channels over MQTT")
    add(
        "--metrics",
        type=checked(_listening_address),
        metavar="[HOST:]PORT",
        help="serve Prometheus metrics (default host: 127.0.0.1)",
    )
    add("--evidence", type=Path, metavar="DIR", help="keep the I/Q behind each alert, as SigMF")
    add(
        "--evidence-budget",
        type=_megabytes,
        default=_megabytes("1000"),
        metavar="MB",
        help="the most that the evidence may take (default 1000)",
    )
