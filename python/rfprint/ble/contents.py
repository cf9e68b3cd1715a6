"""What an advert's data says about its sender. All of it is the sender's own claim."""

from bluetooth_data_tools import parse_advertisement_data_bytes


def name_in(data: bytes) -> str | None:
    name = parse_advertisement_data_bytes(data)[0]
    return (name or "").rstrip("\0") or None
