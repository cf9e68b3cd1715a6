"""Home Assistant's MQTT discovery messages, for devices' states and channels' jamming."""

import hashlib
import re
from typing import Any

from ... import __version__

PREFIX = "homeassistant"
STATES = ["trusted", "unverified", "unheard", "silent", "suspect", "spoofed"]
_KIND_OF = {"state": "sensor", "channel": "binary_sensor"}


def _identifier(*names: str) -> str:
    """Only letters, digits, `_` and `-` are allowed. The digest keeps `a b` apart from `a_b`."""
    words = re.sub(r"[^a-zA-Z0-9-]+", "_", "_".join(names))[:64]
    return f"rfprint_{words}_{hashlib.sha256(repr(names).encode()).hexdigest()[:8]}"


class Discovery:
    """The sensor is one of Home Assistant's devices. Each of our devices and channels is an entity
    of it, which is unavailable while `availability_topic` says `offline`."""

    def __init__(self, sensor: str, availability_topic: str) -> None:
        self._sensor, self._availability_topic = sensor, availability_topic

    def topic(self, kind: str, name: str) -> str:
        """`kind` is the event that the entity shows."""
        return f"{PREFIX}/{_KIND_OF[kind]}/{_identifier(self._sensor, kind, name)}/config"

    def entity(self, kind: str, name: str, state_topic: str) -> dict[str, Any]:
        entity = {
            "unique_id": _identifier(self._sensor, kind, name),
            "state_topic": state_topic,
            "value_template": "{{ value_json.state }}",
            "availability_topic": self._availability_topic,
            "device": {
                "identifiers": [_identifier(self._sensor)],
                "name": f"RF Print {self._sensor}",
                "model": "gr-rfprint",
                "sw_version": __version__,
            },
            "origin": {"name": "gr-rfprint", "sw_version": __version__},
        }
        if kind == "channel":
            payloads = {"payload_on": "jammed", "payload_off": "clear"}
            return entity | {"name": f"{name} jamming", "device_class": "problem", **payloads}
        details = {"options": STATES, "json_attributes_topic": state_topic}
        return entity | {"name": name, "device_class": "enum", **details}
