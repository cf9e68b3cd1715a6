"""The file that keeps device states across restarts."""

from pathlib import Path

import msgspec

from ...core.atomic import write_atomically
from ...core.errors import InputError, require
from ...core.migrations import current_version, migrate
from .carrier import Track
from .evidence import Evidence
from .receiver_shift import KeptShift

KIND = "state"
MAX_STATE_BYTES = 64 << 20


class KeptState(msgspec.Struct):
    enrolled: list[float]  # The captures' times. A device enrolled anew starts afresh.
    tracks: dict[str, Track]  # By channel, since each may have been enrolled on another day.
    evidence: Evidence


class KeptStates(msgspec.Struct):
    version: int = current_version(KIND)
    devices: dict[str, KeptState] = {}
    receiver: KeptShift = msgspec.field(default_factory=KeptShift)


def write_states(path: Path, states: KeptStates) -> None:
    write_atomically(path, msgspec.json.encode(states), replace=True)


def read_states(path: Path) -> KeptStates:
    require(path.stat().st_size <= MAX_STATE_BYTES, f"{path} is too large to be a state file")
    try:
        document = msgspec.json.decode(path.read_bytes(), type=dict)
        migrate(path, KIND, msgspec.convert(document.get("version"), int), document, {})
        return msgspec.convert(document | {"version": current_version(KIND)}, KeptStates)
    except InputError:
        raise
    except (msgspec.MsgspecError, RecursionError, ValueError) as error:
        raise InputError(f"{path} is not a whole state file ({error}); move it away") from None
