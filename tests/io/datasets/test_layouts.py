"""Which files a data set holds, and whose they are."""

import json
import tarfile
from itertools import product

import pytest
from gnuradio.rfprint import InputError
from gnuradio.rfprint.io.datasets.data_set import DataSet
from gnuradio.rfprint.io.datasets.layout import chronological, parse_layout
from gnuradio.rfprint.io.recordings.recording import Given
from stored import assert_is_the_signal, save_matlab, stored_as, write_sigmf


def make(root, names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(stored_as("ci8")[:64])
    return root


@pytest.mark.parametrize(
    ("pattern", "devices", "days", "layout"),
    [
        ("{device}/{day}/a.dat", ["door", "lamp"], ["monday", "friday"], None),
        ("{day}/{device}/a.dat", ["door", "lamp"], ["Day 2", "Day 10"], None),
        ("{day}/{device}/a.dat", ["door", "lamp"], ["2027-01-04", "2027-02-01"], None),
        ("{day}/{device}/a.dat", ["wifi", "zigbee"], ["train", "test"], None),
        ("{device}/{day}/a.dat", ["Device1", "Device2"], ["hall", "yard"], None),
        ("Indoor/{day}/rx1/{device}/a.dat", ["Device1", "Device2"], ["day1", "day2"], None),
        ("{day}/{device}.dat", ["tx1", "tx2"], ["day1", "day2"], None),
        ("{day}/{device}/a.dat", ["door", "lamp"], ["hall", "yard"], "place/device"),
        ("{day}/{device}.dat", ["door", "lamp"], ["hall", "yard"], "Day/Device/"),
    ],
)
def test_devices_and_days_are_told_apart(tmp_path, pattern, devices, days, layout):
    make(tmp_path, [pattern.format(device=one, day=day) for one, day in product(devices, days)])
    files = DataSet((tmp_path,), layout=layout and parse_layout(layout)).files()
    assert [file.folder_label() for file in files] == [devices[0]] * 2 + [devices[1]] * 2
    captures = sorted((str(file.subfolder) for file in files[:2]), key=chronological)
    assert all(day in capture for day, capture in zip(days, captures, strict=True))


def test_folders_that_could_go_either_way_are_asked_about(tmp_path):
    make(tmp_path, [f"{a}/{b}/a.dat" for a, b in product(["hall", "yard"], ["door", "lamp"])])
    with pytest.raises(InputError, match=r"either hall or door .* give --layout"):
        DataSet((tmp_path,)).files()[0].folder_label()


def test_a_devices_own_folder_of_days(tmp_path):
    files = DataSet((make(tmp_path / "door", ["day1/a.dat", "day2/a.dat"]),)).files()
    assert [(file.label, file.subfolder.name) for file in files] == [
        ("door", "day1"),
        ("door", "day2"),
    ]


@pytest.mark.parametrize("text", ["", "day", "device/class", "day//device"])
def test_unclear_layouts_are_refused(text):
    with pytest.raises(InputError, match="not a layout"):
        parse_layout(text)


def test_any_suffix_is_read_once_the_format_is_given(tmp_path):
    make(tmp_path, ["door/a.001", "door/b", "door/c.dat", "door/._c.dat", "door/Thumbs.db"])
    (tmp_path / "door" / "notes").write_text("by the window\n")
    save_matlab(tmp_path / "door" / "d.capture", iq=[1j] * 99)
    (tmp_path / "door" / "again").symlink_to(tmp_path)
    notes = []
    assert [f.path.name for f in DataSet((tmp_path,)).files(notes.append)] == ["c.dat", "d.capture"]
    assert "2 file(s) of no known format (.001, no suffix)" in notes[0]
    files = DataSet((tmp_path,), Given(format="ci8")).files()
    assert [file.path.name for file in files] == ["a.001", "b", "c.dat", "d.capture"]


def test_each_recording_of_a_collection_or_an_archive(tmp_path):
    with tarfile.open(tmp_path / "all.sigmf", "w") as archive:
        for name, suffix in product("ab", ("meta", "data")):
            write_sigmf(tmp_path, name=name)
            archive.add(tmp_path / f"{name}.sigmf-{suffix}", f"all/{name}.sigmf-{suffix}")
    streams = {"core:streams": [{"name": "a"}, {"name": "b"}]}
    (tmp_path / "all.sigmf-collection").write_text(json.dumps({"collection": streams}))
    for name in ("all.sigmf", "all.sigmf-collection"):
        data = DataSet((tmp_path / name,))
        assert len({file.name for file in data.files()}) == 2
        for file in data.files():
            assert_is_the_signal(data.open(file))
