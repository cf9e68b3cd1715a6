"""The arguments of monitor. Each can also stand in a YAML file, under the flag's name."""

import argparse
import difflib
from pathlib import Path
from typing import Any

from ...classifier.jamming import DEFAULT_AIRTIME
from ...core.errors import InputError, require
from ...core.yaml_files import read_yaml
from ...fingerprint.devices.device import parse_name
from ...io.radios.plan import names_a_radio
from ..common.options import (
    add_json_option,
    add_pcapng_option,
    between,
    checked,
    false_reject,
    share,
)
from ..common.sources import SOURCE_HELP, add_source_options, parse_channel

EVENTS = ("alert", "state", "heartbeat", "verdict", "segment")
_SWITCH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def _events(text: str) -> set[str]:
    names = {name.strip().lower().removesuffix("s") for name in text.split(",")}
    require(names <= {*EVENTS, "all"}, f"{text!r}: choose from {', '.join(EVENTS)} and all")
    return set(EVENTS) if "all" in names else names


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(parser=parser)
    parser.add_argument("source", metavar="SOURCE", nargs="?", help=SOURCE_HELP)
    parser.add_argument("--config", type=Path, metavar="FILE", help="YAML; flags override it")
    add_source_options(parser)
    seconds: dict[str, Any] = {"type": between(0.01, 1e9, float), "metavar": "SECONDS"}

    add = parser.add_argument_group("verification").add_argument
    add("--devices", type=Path, metavar="DIR", help="verify the devices enrolled here")
    add("--claim", metavar="NAME", help="judge every packet against this device")
    add("--false-reject", type=false_reject, metavar="RATE", help="instead of the enrolled one")
    add("--state", type=Path, metavar="FILE", help="instead of DIR/state.json")
    add("--silence", default=300.0, help="alert after this long unheard (default 300)", **seconds)
    add(
        "--expect",
        action="append",
        metavar="NAME",
        help="only this device, by name or address, may not go silent; may be repeated",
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
        help=f"of {','.join(EVENTS)} (default: all for --json, otherwise the first three)",
    )
    add("--heartbeat", default=60.0, help="between heartbeats (default 60)", **seconds)
    add("--sensor", type=checked(parse_name), metavar="NAME", help="default: the host's name")
    add("--mqtt", metavar="URL", help="publish to mqtt[s]://[USER@]HOST[:PORT][/PREFIX]")
    add("--mqtt-password-file", type=Path, metavar="FILE")
    add("--mqtt-ca", type=Path, metavar="FILE", help="trust this instead of the system's CAs")
    add("--mqtt-cert", type=Path, metavar="FILE", help="a client certificate")
    add("--mqtt-key", type=Path, metavar="FILE", help="its private key")


def apply_config(arguments: argparse.Namespace) -> None:
    """Fills in whatever the command line left at its default."""
    path = arguments.config
    actions = {
        (action.option_strings or [action.dest])[0].lstrip("-").replace("-", "_"): action
        for action in arguments.parser._actions
        if action.dest not in ("help", "config")
    }
    given = {a.dest for a in actions.values() if getattr(arguments, a.dest) is not a.default}
    if given & (tunings := {"freq", "tune", "cycle"}):
        given |= tunings
    seen = set()
    for key, value in read_yaml(path, dict[str, Any]).items():
        name = key.replace("-", "_")
        if name not in actions:
            hint = "".join(
                f"; did you mean {n}?" for n in difflib.get_close_matches(name, actions, 1)
            )
            raise InputError(f"{path}: unknown key {key!r}{hint}")
        require(name not in seen, f"{path}: the key {key!r} appears twice")
        seen.add(name)
        try:
            setting = _convert(actions[name], value, path.parent)
        except (argparse.ArgumentTypeError, InputError) as error:
            raise InputError(f"{path}: {key}: {error}") from None
        except ValueError:
            raise InputError(f"{path}: {key}: {value!r} is not a number") from None
        if actions[name].dest not in given:
            setattr(arguments, actions[name].dest, setting)


def _convert(action: argparse.Action, value: Any, folder: Path) -> Any:
    if isinstance(value, dict) and action.dest == "gain":
        value = ",".join(f"{stage}={gain}" for stage, gain in value.items())
    items = value if isinstance(value, list) else [value]
    require(all(isinstance(item, str) for item in items), "this takes no nested keys")
    convert: Any = action.type or str
    if isinstance(action, argparse._AppendAction):
        return [convert(item) for item in items]
    require(len(items) == 1 or action.dest == "events", "this takes one value")
    text = ",".join(items).strip()
    if action.nargs == 0:
        require(text.lower() in _SWITCH, f"write true or false, not {text!r}")
        return _SWITCH[text.lower()]
    if action.dest == "source" and text != "-" and not names_a_radio(text):
        return str(folder.absolute() / Path(text).expanduser())
    return folder / Path(text).expanduser() if convert is Path else convert(text)
