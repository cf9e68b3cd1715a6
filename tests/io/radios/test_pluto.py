"""The real gr-iio, against a mock Pluto on loopback; and the udev rules that admit a user."""

import os
import re
import subprocess
import sys

import numpy as np
import pytest
from gnuradio.rfprint import open_recording
from gnuradio.rfprint.io.radios import permissions
from gnuradio.rfprint.io.radios.plan import plan_radio
from live import Air, eventually
from mock_pluto import RX_BANDWIDTH, RX_RATE, mock_pluto
from places import ROOT


@pytest.fixture(scope="module")
def adverts():
    pytest.importorskip("gnuradio.iio")
    air = Air()
    return air.packets([air.door], 10).astype(np.complex64)


def test_it_is_set_up_whatever_the_last_program_left(adverts, rfprint_command, tmp_path):
    with mock_pluto(adverts) as (uri, settings):
        rfprint_command("record", f"pluto:{uri}", "--duration", 0.02, "--out", tmp_path / "a")
    assert (settings[RX_RATE], settings[RX_BANDWIDTH]) == ("4000000", "4000000")
    assert settings["iio:device0 INPUT voltage0 gain_control_mode"] == "manual"
    assert float(settings["iio:device0 INPUT voltage0 hardwaregain"]) == 40
    assert float(settings["iio:device0 OUTPUT altvoltage0 frequency"]) == 2425e6
    assert np.array_equal(open_recording(tmp_path / "a").read(), adverts[:80_000])


def test_the_app_sets_the_analogue_filter_too(adverts, rfprint_command, tmp_path):
    rfprint_command("grcc", "-o", tmp_path, ROOT / "apps" / "classify_pluto_iio.grc")
    with mock_pluto(adverts) as (uri, settings):
        words = [sys.executable, tmp_path / "classify_pluto_iio.py", "--uri", uri]
        with subprocess.Popen(words, stdout=subprocess.PIPE) as app:
            try:
                assert b"bluetooth" in next(line for line in app.stdout if line.startswith(b"{"))
                eventually(lambda: settings[RX_BANDWIDTH] == "4000000")
            finally:
                app.kill()


def test_what_a_slow_link_loses_is_reported_counted_and_marked(adverts, rfprint_command, tmp_path):
    with mock_pluto(adverts, link_rate=2e6) as (uri, _):
        done = rfprint_command("record", f"pluto:{uri}", "--duration", 1, "--out", tmp_path / "a")
    assert "is losing samples" in done.stderr
    lost = int(re.search(r"on the way from the radio: ([\d,]+)", done.stderr)[1].replace(",", ""))
    recording = open_recording(tmp_path / "a")
    assert lost > 0.7 * recording.sample_count and len(recording.captures) > 1
    first, last = recording.captures[0], recording.captures[-1]
    assert last.unix_time - first.unix_time > 1.8 * last.start / recording.rate


def test_a_rate_beyond_usb_is_announced():
    assert "lose 32%" in plan_radio("pluto", 10e6).caution
    assert not (plan_radio("pluto", 6e6).caution or plan_radio("pluto:local:", 10e6).caution)


def test_udev_rules_are_judged_by_what_they_need(tmp_path, monkeypatch):
    monkeypatch.setattr(permissions, "RULE_FOLDERS", [tmp_path])
    assert "no udev rule" in permissions.pluto_access().detail

    tool = tmp_path / "iio_info"
    (tmp_path / "90-a.rules").write_text(f'PROGRAM=="/bin/sh -c \'{tool} -S usb\'", MODE="666"\n')
    refused = permissions.pluto_access()
    assert not refused.granted and "libiio-utils" in refused.fix and "plugdev" not in refused.fix
    tool.touch(0o755)
    assert permissions.pluto_access().granted

    rule = 'ATTR{idVendor}=="1d50", ATTR{idProduct}=="6089", MODE="660", GROUP="radios"\n'
    (tmp_path / "60-b.rules").write_text(rule)
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    assert "usermod -aG radios" in permissions.hackrf_access().fix
