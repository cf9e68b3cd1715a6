"""Whenever a live monitor is not protecting a device it says so, and no output slows it."""

import fcntl
import json
import os
import resource
import shutil
import signal
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

import pytest
from gnuradio.rfprint.fingerprint.devices.folder import DeviceFolder
from live import (
    COMMAND,
    LIVE_INPUT,
    ODD_NAME,
    PATIENCE,
    Antenna,
    alerts_in,
    appears,
    eventually,
    guarding,
    logged,
    of_kind,
    played,
    running,
    save,
    scenes,
)
from programs import tshark


def saved_state(path, name=ODD_NAME):
    devices = json.loads(path.read_text())["devices"] if path.exists() else {}
    return devices[name]["evidence"]["state"] if name in devices else None


def test_outputs_that_nobody_reads_slow_nothing_and_raise_an_alert(air_devices, tmp_path):
    os.mkfifo(fifo := tmp_path / "wireshark")
    paused, (unread, stdout) = os.open(fifo, os.O_RDONLY | os.O_NONBLOCK), os.pipe()
    for pipe in (paused, unread):
        fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 4096)
    log = tmp_path / "log"
    words = [*LIVE_INPUT, "--devices", air_devices, "--no-classify", "--json", "--log", log]
    pipes = {"stdin": subprocess.PIPE, "stdout": stdout, "stderr": stdout}
    process = subprocess.Popen([*COMMAND, *words, "--pcapng", fifo], **pipes)
    try:
        antenna = Antenna(process.stdin, scenes().genuine)
        for output in (str(fifo), "standard output"):
            appears(log, event="alert", alert="output", output=output)
        antenna.samples = scenes().cloned
        appears(log, event="alert", alert="spoofing")
        process.terminate()
        assert process.wait(PATIENCE) == 0
    finally:
        process.kill()
    assert logged(log)[-1]["final"]


def test_a_named_pipe_needs_no_reader_and_outlasts_one(air_devices, tmp_path):
    os.mkfifo(fifo := tmp_path / "wireshark")
    with guarding(air_devices, scenes().cloned, "--pcapng", fifo) as run:
        run.until(alert="spoofing")
        for _ in range(2):
            with fifo.open("rb") as reader:
                assert reader.read(2000)[:4] == b"\n\r\r\n"  # Each reader gets a header.
            eventually(lambda: not holds_open(run.process, fifo))
        run.end()


def holds_open(process, path):
    for link in Path(f"/proc/{process.pid}/fd").iterdir():
        with suppress(FileNotFoundError):  # Others are opened and closed all the time.
            if link.readlink() == path:
                return True
    return False


def test_a_stall_raises_an_alert_starves_the_watchdog_and_shifts_no_time(air_devices, tmp_path):
    systemd = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    systemd.bind(address := f"\0{tmp_path}")
    systemd.settimeout(PATIENCE)
    environment = os.environ | {"NOTIFY_SOCKET": f"@{address[1:]}"}
    with guarding(air_devices, scenes().genuine, "--heartbeat", 0.2, env=environment) as run:
        assert [systemd.recv(99) for _ in range(2)] == [b"READY=1", b"WATCHDOG=1"]
        run.antenna.samples, stalled = None, time.time()
        alert = run.until(event="alert", alert="radio", severity="high")
        assert alert["since"] == pytest.approx(stalled, abs=2)
        systemd.setblocking(False)
        with pytest.raises(BlockingIOError):
            while systemd.recv(99):
                pass
        for _ in range(3):
            assert not run.until(event="heartbeat")["receiving"]
        with pytest.raises(BlockingIOError):
            systemd.recv(99)

        systemd.settimeout(PATIENCE)
        run.antenna.samples, resumed = scenes().cloned, time.time()
        run.until(event="end", id=alert["id"])
        assert resumed - 1 < run.until(alert="spoofing")["unix_time"] < time.time() + 1
        assert systemd.recv(99) == b"WATCHDOG=1"

        run.antenna.samples = None
        time.sleep(2.5)
        run.antenna.samples = scenes().cloned
        assert run.until(event="end", alert="radio")["duration"] > 1
        run.process.stdin.close()
        assert "the input ended" in run.until(event="alert", severity="high")["reason"]
        run.end(None)


@pytest.mark.parametrize("source", ["pipe", "driver"])
def test_alerts_and_heartbeats_follow_a_step_of_the_clock(source, air_devices, tmp_path):
    library = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)
    if not library:
        pytest.skip("faketime is not installed")
    (clock := tmp_path / "clock").write_text("+0\n")
    faked = {"LD_PRELOAD": str(library), "FAKETIME_TIMESTAMP_FILE": str(clock)}
    # With no cache, each reading of a clock opens that file, and a busy machine then stalls.
    faked |= {"FAKETIME_CACHE_DURATION": "1", "FAKETIME_DONT_FAKE_MONOTONIC": "1"}
    words = LIVE_INPUT
    if source == "driver":
        pytest.importorskip("osmosdr")
        words = ("monitor", played(save(tmp_path / "air.cf32", scenes().genuine), repeat=True))
    options = ("--devices", air_devices, "--no-classify", "--json")
    with running(*words, *options, stdin=subprocess.PIPE, env=os.environ | faked) as run:
        if source == "pipe":
            Antenna(run.process.stdin, scenes().genuine)
        run.until(verdict="accept")
        (draft := tmp_path / "draft").write_text("-86400\n")
        draft.replace(clock)
        beat = run.until(event="heartbeat")
        assert beat["clock_step"] == pytest.approx(-86400, abs=1)
        for _ in range(100):
            verdict = run.until(event="verdict")
        assert verdict["unix_time"] == pytest.approx(beat["unix_time"], abs=PATIENCE)
    assert not alerts_in(run.records)


@pytest.mark.parametrize("ending", [signal.SIGHUP, signal.SIGKILL], ids=["SIGHUP", "SIGKILL"])
def test_a_restart_keeps_the_state_the_episode_and_what_the_broker_missed(
    ending, air_devices, broker
):
    broker.stop()
    options = (*broker.options, "--sensor", "hall")
    with guarding(air_devices, scenes().genuine, *options) as run:
        run.until(device=ODD_NAME, state="trusted")
        run.antenna.samples = scenes().cloned
        first = run.until(alert="spoofing")
        if ending == signal.SIGKILL:
            began = time.monotonic()
            eventually(lambda: saved_state(air_devices / "state.json") == "spoofed")
            episodes = air_devices / "state.json.episodes"
            eventually(lambda: episodes.exists() and first["id"] in episodes.read_text())
            assert time.monotonic() - began < 9  # Not by the saves that come at intervals.
        run.end(ending, -ending if ending == signal.SIGKILL else 0)
    assert saved_state(air_devices / "state.json") == "spoofed"

    broker.start()
    with guarding(air_devices, scenes().cloned, *options) as run:
        downtime = run.until(event="alert", alert="downtime")
        assert downtime["severity"] == ("medium" if ending == signal.SIGKILL else "low")
        assert run.until(event="state", device=ODD_NAME)["state"] == "spoofed"
        again = run.until(event="alert", alert="spoofing")
        assert (again["resumes"], again["packets"]) == (first["id"], first["packets"])
        assert (again["id"] == first["id"]) == (ending == signal.SIGHUP)
        while json.loads(broker.until("rfprint/hall/alerts")) != first:
            pass
        run.antenna.samples = scenes().genuine
        run.until(event="end", id=again["id"])
        run.end()


@pytest.mark.parametrize("fault", ["moved", "not a folder"])
def test_a_folder_that_goes_away_raises_an_alert_and_its_devices_stay_guarded(fault, air_devices):
    with guarding(air_devices, scenes().genuine) as run:
        run.until(state="trusted")
        away = air_devices.rename(air_devices.with_name("away"))
        if fault == "not a folder":  # Unreadable even for root.
            air_devices.touch()
        alert = run.until(event="alert", alert="unguarded")
        assert str(air_devices) in alert["reason"]
        run.antenna.samples = scenes().cloned
        run.until(alert="spoofing")
        air_devices.unlink(missing_ok=True)
        away.rename(air_devices)
        run.until(event="end", id=alert["id"])
        run.end()
    assert saved_state(air_devices / "state.json") == "spoofed"


def test_bad_files_are_named_and_the_other_devices_guarded(air_devices):
    lamp, (door,) = air_devices / "lamp.rfdevice", air_devices.glob("%*")
    whole = lamp.read_bytes()
    lamp.write_bytes(whole[:100])
    backup = shutil.copy(door, air_devices / "backup.rfdevice")
    (state := air_devices / "state.json").touch()
    with guarding(air_devices, scenes().cloned, "--expect", "lamp") as run:
        run.until(alert="spoofing", device=ODD_NAME)
        named = {(a["alert"], a.get("file") or a["device"]): a for a in alerts_in(run.records)}
        files = {("unguarded", str(lamp)), ("duplicate", str(backup)), ("storage", str(state))}
        assert named.keys() >= {*files, ("unguarded", "lamp")}
        assert all(file in named[kind, file]["reason"] for kind, file in files)
        lamp.write_bytes(whole)
        run.until(event="end", id=named["unguarded", str(lamp)]["id"])
        run.until(device="lamp", state="trusted")
        run.end()


def rename(folder, old, new):
    devices = DeviceFolder(folder)
    devices.rename(devices.by_name[old], new)


def test_a_renamed_device_is_still_expected_and_claimed(air_devices):
    options = ("--expect", ODD_NAME, "--claim", ODD_NAME, "--silence", 0.5)
    with guarding(air_devices, scenes().cloned, *options) as run:
        spoofing = run.until(alert="spoofing")
        rename(air_devices, ODD_NAME, "front")
        assert run.until(event="state", device="front")["state"] == "spoofed"
        run.antenna.samples = scenes().door_only
        assert run.until(event="end", id=spoofing["id"])["device"] == "front"
        run.antenna.samples = scenes().jammed
        run.until(event="alert", alert="silence", device="front")
        run.end()
    rename(air_devices, "front", "gate")
    with guarding(air_devices, scenes().door_only, *options) as run:
        run.until(device="gate", state="trusted")
        run.end()
    assert [alert["alert"] for alert in alerts_in(run.records)] == ["downtime"]


def test_two_monitors_on_one_folder_keep_their_own_states(air_devices):
    def states(first, second):
        with (
            guarding(air_devices, *first) as one,
            guarding(air_devices, *second) as other,
        ):
            for run, (samples, *_) in ((one, first), (other, second)):
                wanted = "spoofed" if samples is scenes().cloned else "trusted"
                run.until(event="state", device=ODD_NAME, state=wanted)
                run.end()
                seen = [
                    s["state"] for s in of_kind(run.records, "state") if s["device"] == ODD_NAME
                ]
                yield seen

    hall, yard = (scenes().cloned, "--sensor", "hall"), (scenes().genuine, "--sensor", "yard")
    list(states(hall, yard))
    in_yard, in_hall = states(yard, hall)
    assert (in_yard, in_hall) == (["unheard", "trusted"], ["spoofed"])
    _, namesake = states(hall, (scenes().genuine, "--sensor", "hall"))
    assert namesake == ["unheard", "trusted"]
    kept = [saved_state(path) for path in sorted(air_devices.glob("state*.json"))]
    assert sorted(kept) == ["spoofed", "trusted", "trusted"]


def test_retained_states_follow_silence_removal_and_a_forgetful_broker(air_devices, broker):
    def retained():
        topics = broker.retained().items()
        prefix = "rfprint/hall/states/"
        return {t.removeprefix(prefix): json.loads(p)["state"] for t, p in topics if prefix in t}

    door = quote(ODD_NAME, safe="")
    options = (*broker.options, "--sensor", "hall", "--silence", 1.5, "--expect", ODD_NAME)
    with guarding(air_devices, scenes().genuine, *options) as run:
        eventually(lambda: retained() == {door: "trusted", "lamp": "trusted"})
        run.antenna.samples = scenes().door_only
        eventually(lambda: retained() == {door: "trusted", "lamp": "silent"})
        broker.forget()
        eventually(lambda: retained() == {door: "trusted", "lamp": "silent"})
        (air_devices / "lamp.rfdevice").unlink()
        run.until(event="alert", alert="removed", device="lamp")
        eventually(lambda: retained() == {door: "trusted"})
        run.end()


def test_files_that_are_rotated_by_renaming_are_begun_anew(air_devices, tmp_path):
    log, capture = tmp_path / "log", tmp_path / "air.pcapng"
    with guarding(air_devices, scenes().genuine, "--log", log, "--pcapng", capture) as run:
        appears(log, device="lamp", state="trusted")
        old_log, _ = log.rename(tmp_path / "log.1"), capture.rename(tmp_path / "old.pcapng")
        eventually(lambda: log.exists() and capture.exists())
        run.antenna.samples = scenes().cloned
        appears(log, event="alert", alert="spoofing")
        run.end()
    assert "spoofing" not in old_log.read_text()
    assert appears(log, device="lamp", state="trusted")["repeated"]
    assert any("verdict=reject" in comment for (comment,) in tshark(capture, "frame.comment"))


def test_a_full_disk_raises_alerts_and_the_log_catches_up(air_devices, tmp_path):
    with guarding(air_devices, scenes().genuine, "--log", log := tmp_path / "log") as run:
        appears(log, device="lamp", state="trusted")
        resource.prlimit(run.process.pid, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
        run.antenna.samples = scenes().cloned
        while not {"output", "storage", "spoofing"} <= {a["alert"] for a in alerts_in(run.records)}:
            run.until(event="alert")
        resource.prlimit(run.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        run.until(event="end", alert="storage")
        run.end()
    assert of_kind(logged(log), "alert") == of_kind(run.records, "alert")
    assert saved_state(air_devices / "state.json") == "spoofed"
