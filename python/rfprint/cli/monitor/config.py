"""Reads monitor's arguments from a YAML file, where each stands under its flag's name."""

import argparse
import difflib
from pathlib import Path
from typing import Any, NamedTuple

from ...core.errors import InputError, require
from ...core.paths import expanded
from ...io.radios.plan import names_a_radio

_SWITCH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class Key(NamedTuple):
    action: argparse.Action
    repeats: bool


class KeyRecorder:
    """Stands in for a parser, and keeps each argument that is added: argparse cannot list them."""

    def __init__(self, parser: Any, keys: dict[str, Key]) -> None:
        self._parser, self._keys = parser, keys
        self.set_defaults = parser.set_defaults

    def add_argument(self, *names: str, **settings: Any) -> argparse.Action:
        action = self._parser.add_argument(*names, **settings)
        name = names[0].lstrip("-").replace("-", "_")
        self._keys[name] = Key(action, settings.get("action") == "append")
        return action

    def add_argument_group(self, title: str) -> "KeyRecorder":
        return KeyRecorder(self._parser.add_argument_group(title), self._keys)


def apply_config(arguments: argparse.Namespace) -> None:
    """Fills in whatever the command line left at its default."""
    from ...core.yaml_files import read_yaml  # Slow to load.

    path = arguments.config
    keys: dict[str, Key] = arguments.keys
    actions = {name: key.action for name, key in keys.items()}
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
            setting = _convert(keys[name], value, path.parent)
        except (argparse.ArgumentTypeError, InputError) as error:
            raise InputError(f"{path}: {key}: {error}") from None
        except ValueError:
            raise InputError(f"{path}: {key}: {value!r} is not a number") from None
        if actions[name].dest not in given:
            setattr(arguments, actions[name].dest, setting)


def _convert(key: Key, value: Any, folder: Path) -> Any:
    action = key.action
    if isinstance(value, dict) and action.dest == "gain":
        value = ",".join(f"{stage}={gain}" for stage, gain in value.items())
    items = value if isinstance(value, list) else [value]
    require(all(isinstance(item, str) for item in items), "this takes no nested keys")
    require(not any("\0" in item for item in items), "it holds a NUL character")
    convert: Any = action.type or str
    if key.repeats:
        return [convert(item) for item in items]
    require(len(items) == 1 or action.dest == "events", "this takes one value")
    text = ",".join(items).strip()
    if action.nargs == 0:
        require(text.lower() in _SWITCH, f"write true or false, not {text!r}")
        return _SWITCH[text.lower()]
    if action.dest == "source" and text != "-" and not names_a_radio(text):
        return str(folder.absolute() / expanded(text))
    return folder / expanded(text) if convert is Path else convert(text)
