"""A folder of device files, looked up by address or by name."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from ...ble.packets import parse_address
from ...core.errors import InputError, require
from .device import Device
from .device_file import SUFFIX, load_device, save_device

MAX_DEVICES = 10_000
log = logging.getLogger("rfprint")


class Devices:
    def __init__(self, devices: Iterable[Device] = ()) -> None:
        self._index(devices)

    def _index(self, devices: Iterable[Device]) -> None:
        by_name: dict[str, Device] = {}
        by_address: dict[str | None, Device] = {}
        for device in devices:
            require(device.name not in by_name, f"two devices are named {device.name}")
            if twin := by_address.get(device.address):
                raise InputError(f"{twin.name} and {device.name} both hold {device.address}")
            by_name[device.name] = device
            if device.address:
                by_address[device.address] = device
        self.by_name, self.by_address = by_name, by_address

    def __iter__(self) -> Iterator[Device]:
        return iter(self.by_name.values())

    def __len__(self) -> int:
        return len(self.by_name)

    def find(self, name_or_address: str) -> Device | None:
        with suppress(InputError):
            return self.by_name.get(name_or_address) or self.by_address.get(
                parse_address(name_or_address)
            )
        return None

    def claimed(self, claim: str) -> Device:
        if device := self.find(claim):
            return device
        known = ", ".join(list(self.by_name)[:10]) + (" and more" if len(self) > 10 else "")
        raise InputError(f"no device is enrolled as {claim}; there is {known or 'none'}")


class DeviceFolder(Devices):
    """A missing folder is an empty one. A damaged file is an error."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser()
        require(not self.path.is_file(), f"{self.path} is a file; name the folder that holds it")
        self._seen = self._listing()
        self._files = {file: load_device(file) for file in self._seen}
        super().__init__(self._files.values())

    def _listing(self) -> dict[Path, tuple[int, int]]:
        files = sorted(self.path.glob(f"[!.]*{SUFFIX}"))
        require(len(files) <= MAX_DEVICES, f"{self.path} holds more than {MAX_DEVICES:,} devices")
        return {file: ((status := file.stat()).st_ino, status.st_mtime_ns) for file in files}

    def refresh(self) -> None:
        """Pick up changes. One that cannot be read is logged, and what was loaded stays in use."""
        try:
            listing = self._listing()
            if listing == self._seen:
                return
            changed = [file for file, stamp in listing.items() if self._seen.get(file) != stamp]
            files = {file: device for file, device in self._files.items() if file in listing}
            self._seen = listing
            for file in changed:
                try:
                    files[file] = load_device(file)
                except InputError as error:
                    log.warning("%s", error)
            self._files = files
            self._index(files.values())
        except (InputError, OSError) as error:
            log.warning("%s; carrying on with the devices already loaded", error)

    def store(self, device: Device, replace: bool = False) -> Path:
        """With `replace`, it takes the place of the device that has its address or its name."""
        held = self.holder_of(device.name, device.address)
        if held is not None and not replace:
            raise InputError(f"{held.name} is already enrolled; give --update or --replace")
        path = next((file for file, old in self._files.items() if old is held), None)
        if path is None:
            stem = device.name.replace(":", "-") if device.name == device.address else device.name
            path = self.path / (quote(stem, safe="").replace(".", "%2E") + SUFFIX)
        self.path.mkdir(parents=True, exist_ok=True)
        save_device(device, path, replace=held is not None)
        self._files[path] = device
        self._index(self._files.values())
        return path

    def holder_of(self, name: str, address: str | None) -> Device | None:
        named, addressed = self.by_name.get(name), self.by_address.get(address)
        if named and addressed and named is not addressed:
            raise InputError(
                f"{address} is enrolled as {addressed.name}, and {name} is another device"
            )
        return named or addressed
