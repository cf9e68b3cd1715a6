"""A devices folder under damage, copies, renames and commands that run at once."""

import fcntl
import os
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
from gnuradio import rfprint
from gnuradio.rfprint.fingerprint.devices.folder import DeviceFolder
from gnuradio.rfprint.fingerprint.devices.lookup import identity_of
from live import COMMAND, ODD_NAME, TUNING, Air, eventually, save
from places import FIXTURES


@pytest.fixture(scope="module")
def lamp_capture(tmp_path_factory):
    air = Air()
    return save(tmp_path_factory.mktemp("lamp") / "air.cf32", air.packets([air.lamp], 30))


def enrolling(capture, folder, *options):
    return ["enroll", capture, *TUNING, "--method", "hardware", "--devices", folder, *options]


def at_once(folder, *commands):
    """Each has read the folder, and is about to change it, before any may."""
    lock = os.open(folder, os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_SH)
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    runs = [subprocess.Popen([*COMMAND, *map(str, words)], **pipes) for words in commands]

    def waiting():
        rows = [line.split() for line in Path("/proc/locks").read_text().splitlines()]
        return {row[5] for row in rows if row[1] == "->"} >= {str(run.pid) for run in runs}

    try:
        eventually(waiting)
    finally:
        os.close(lock)
    return sorted((run.wait(), run.stderr.read()) for run in runs)


def test_two_updates_at_once_both_count(lamp_capture, air_devices):
    words = enrolling(lamp_capture, air_devices, "--update")
    assert [status for status, _ in at_once(air_devices, words, words)] == [0, 0]
    assert len(DeviceFolder(air_devices).by_name["lamp"].origins) == 3


def test_one_address_under_two_names_at_once_is_stored_once(lamp_capture, tmp_path):
    commands = [enrolling(lamp_capture, tmp_path, "--name", name) for name in ("one", "two")]
    (won, _), (lost, message) = at_once(tmp_path, *commands)
    folder = DeviceFolder(tmp_path)
    (device,) = folder
    assert (won, lost, folder.faults) == (0, 2, {})
    assert f"already enrolled as {device.name}" in message


def test_a_damaged_file_costs_no_other_device_and_replace_mends_it(
    lamp_capture, air_devices, rfprint_command
):
    (path := air_devices / "lamp.rfdevice").write_bytes(b"ruined")
    done = rfprint_command("verify", lamp_capture, *TUNING, "--devices", air_devices)
    assert f"{path} is damaged" in done.stderr
    assert list(DeviceFolder(air_devices).by_name) == [ODD_NAME]
    words = enrolling(lamp_capture, air_devices, "--name", "lamp")
    assert f"{path} is damaged; give --replace" in rfprint_command(*words, status=2).stderr
    rfprint_command(*words, "--replace")
    folder = DeviceFolder(air_devices)
    assert (len(folder), folder.faults) == (2, {})
    assert (air_devices / "lamp.rfdevice.damaged").read_bytes() == b"ruined"


def test_a_copy_is_named_and_ignored_and_goes_with_its_device(air_devices):
    own = air_devices / "lamp.rfdevice"
    copy = Path(shutil.copy(own, air_devices / "a backup.rfdevice"))
    folder = DeviceFolder(air_devices)
    assert folder.file_of(folder.by_name["lamp"]) == own
    assert folder.faults[copy].harmless and str(own) in folder.faults[copy].words
    folder.rename(folder.by_name["lamp"], "light")
    assert set(DeviceFolder(air_devices).by_name) == {"light", ODD_NAME}
    folder.remove(folder.by_name["light"])
    assert list(DeviceFolder(air_devices).by_name) == [ODD_NAME]


def test_a_former_name_finds_its_device_even_without_an_address(tmp_path):
    device = rfprint.load_device(FIXTURES / "devices-v1" / "spectral.rfdevice")
    writer = DeviceFolder(tmp_path)
    writer.store(device := replace(device, address=None))
    reader = DeviceFolder(tmp_path)
    writer.rename(device, "remote")
    reader.refresh()
    assert reader.find("spectral").name == "remote"
    assert identity_of(reader.find("remote")) == identity_of(device)
    assert [path.name for path in tmp_path.iterdir()] == ["remote.rfdevice"]


@pytest.mark.parametrize("completed", [False, True])
def test_a_file_that_is_being_copied_in_is_no_fault_unless_it_stays_so(air_devices, completed):
    whole = (path := air_devices / "lamp.rfdevice").read_bytes()
    path.unlink()
    folder = DeviceFolder(air_devices)
    path.write_bytes(whole[:100])
    folder.refresh()
    assert not folder.faults
    path.write_bytes(whole if completed else whole[:200])
    for _ in range(2):
        folder.refresh()
        assert ("lamp" in folder.by_name, path in folder.faults) == (completed, not completed)


def test_a_new_device_never_overwrites_a_file_that_has_its_name(air_devices):
    folder = DeviceFolder(air_devices)
    folder.file_of(folder.by_name["lamp"]).rename(air_devices / "new.rfdevice")
    folder.store(replace(folder.by_name["lamp"], name="new", address="c0:00:00:00:00:01"))
    assert set(DeviceFolder(air_devices).by_name) == {"lamp", "new", ODD_NAME}


def test_an_update_takes_a_new_false_reject_rate_and_otherwise_keeps_it(
    lamp_capture, air_devices, rfprint_command
):
    rates = []
    for options in (["--false-reject", "5%"], [], ["--false-reject", "1%"]):
        rfprint_command(*enrolling(lamp_capture, air_devices, "--update", *options))
        rates.append(DeviceFolder(air_devices).by_name["lamp"].false_reject)
    assert rates == [0.05, 0.05, 0.01]
