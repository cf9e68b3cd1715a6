"""Records as text that is safe to show."""

import msgspec

from .streams import Record


def printable(text: str) -> str:
    """Text from a file or from the air must not be able to steer a terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def json_line(record: Record) -> str:
    plain = {key: item.hex() if isinstance(item, bytes) else item for key, item in record.items()}
    text = msgspec.json.encode(plain, enc_hook=lambda number: number.item()).decode()
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else _json_escape(c) for c in text)


def _json_escape(character: str) -> str:
    units = character.encode("utf-16-be")
    return "".join(f"\\u{units[i : i + 2].hex()}" for i in range(0, len(units), 2))
