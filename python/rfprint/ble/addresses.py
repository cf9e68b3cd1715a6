"""Kinds of address, and the keys that resolve private ones (Vol 6 Part B, 1.3)."""

_RANDOM_TYPES = ("non-resolvable", "resolvable", "reserved", "static")  # By the top two bits.
PRIVATE_TYPES = _RANDOM_TYPES[:2]


def address_type(address: str, random: bool) -> str:
    return _RANDOM_TYPES[int(address[:2], 16) >> 6] if random else "public"
