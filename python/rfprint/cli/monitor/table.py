"""Monitor's display for people."""

import time
from datetime import timedelta

from rich.console import Group
from rich.table import Table
from rich.text import Text

from ...blocks.radio_source import samples_lost
from ...core.streams import Record
from ...core.units import megahertz
from ..common.output import alert_text, printable
from .status import Status

_COLOURS = {"spoofed": "bold red", "suspect": "yellow", "silent": "yellow", "trusted": "green"}
_DEVICE_KEYS = ("device", "state", "accepted", "rejected", "inconclusive", "reason")


def _text(value: object, style: str = "") -> Text:
    """Rich would read a plain string as markup."""
    return Text(printable(str(value)), style)


def _table(*titles: str) -> Table:
    table = Table(box=None, pad_edge=False)
    for title in titles:
        last = title == "reason"
        table.add_column(title, no_wrap=not last, max_width=None if last else 24)
    return table


def alert_line(alert: Record) -> str:
    moment = alert.get("unix_time")
    when = time.strftime("%F %T", time.localtime(moment)) if moment else f"{alert['time']:.3f} s"
    return printable(f"{when}  {alert_text(alert)}")


def heartbeat_line(beat: Record) -> str:
    counts = beat["counts"]
    dropped = samples_lost(counts["source"])
    dropped += max(branch.get("samples dropped", 0) for branch in counts.values())
    parts = [f"up {timedelta(seconds=round(beat['uptime']))}"]
    parts += [megahertz(beat["frequency_hz"])] if beat["frequency_hz"] else []
    parts += [] if beat["receiving"] else ["THE RADIO IS DOWN"]
    parts += [f"{number} {state}" for state, number in beat["devices"].items()]
    if "verify" in counts:
        parts.append(f"{counts['verify']['unenrolled']:,} packets from strangers")
    parts += [f"{channel} JAMMED" for channel in beat["jammed"]]
    return ", ".join([*parts, f"{dropped:,} samples dropped"])


def render(status: Status, height: int, alerts: bool = True) -> Group:
    band, devices = status.band(), status.devices()
    recent = list(status.alerts) if alerts else []
    parts: list[Text | Table] = [_text(heartbeat_line(status.heartbeat()), "bold")]
    if devices:
        room = max(3, (height - len(band) - len(recent) - 8) // 2)
        table = _table(*_DEVICE_KEYS)
        for row in devices[:room]:
            cells = (_text(row.get(key, 0)) for key in _DEVICE_KEYS)
            table.add_row(*cells, style=_COLOURS.get(row["state"]))
        if len(devices) > room:
            table.add_row(f"and {len(devices) - room:,} more")
        parts += [Text(), table]
    if band:
        table = _table("on the air", "airtime", "segments", "peak (dBFS)")
        for row in band:
            values = (row["label"], f"{row['share']:.1%}", row["segments"], row["peak_power_db"])
            table.add_row(*map(_text, values))
        parts += [Text(), table]
    parts += [Text()] * bool(recent) + [_text(alert_line(alert), "red") for alert in recent]
    return Group(*parts)
