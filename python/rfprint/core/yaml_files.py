"""Reads settings from YAML, and names whatever is wrong with them."""

from pathlib import Path
from typing import Any, TypeVar

import msgspec
import yaml

from .errors import InputError, require

MAX_BYTES = 1 << 20
# PyYAML lets the last two through from a bad escape. InputError is a ValueError too.
_FAULTS = (yaml.YAMLError, msgspec.ValidationError, RecursionError, ValueError, OverflowError)
Settings = TypeVar("Settings")


class _Loader(yaml.BaseLoader):
    """Keeps every value as text, for the settings' own types to read. YAML 1.1 would take the
    address 11:22:33:44:55:00 for a number in base 60, and 1e-2 for text."""

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[Any, Any]:
        mapping = super().construct_mapping(node, deep)
        keys = [key.value for key, _ in node.value]
        if len(keys) != len(mapping):
            raise InputError(f"the key {max(keys, key=keys.count)!r} appears twice")
        return {key: value for key, value in mapping.items() if value not in ("", "null", "~")}

    def compose_node(self, parent: Any, index: Any) -> Any:
        # Nested aliases can make a small file unfold without limit.
        require(not self.check_event(yaml.AliasEvent), "aliases (*name) are not supported")
        return super().compose_node(parent, index)


def read_yaml(path: Path, settings_type: type[Settings]) -> Settings:
    require(path.is_file(), f"{path}: no such file")
    require(path.stat().st_size <= MAX_BYTES, f"{path} is larger than the limit of 1 MB")
    try:
        content = yaml.load(path.read_bytes(), _Loader)
        return msgspec.convert(content or {}, settings_type, strict=False)
    except _FAULTS as error:
        raise InputError(f"{path}: {' '.join(str(error).split())}") from None
