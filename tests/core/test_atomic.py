import os

from gnuradio.rfprint.core.atomic import sweep_drafts, write_atomically


def test_a_sweep_spares_a_draft_that_is_being_written_and_other_files(tmp_path, monkeypatch):
    spared = [tmp_path / name for name in (".film.part", f".{'0' * 16}.part")]
    spared[0].write_text("a download")
    spared[1].touch()  # Its writer has yet to lock it.
    (tmp_path / f".{'1' * 16}.part").write_text("left by a kill")
    monkeypatch.setattr(os, "fsync", lambda _: sweep_drafts(tmp_path))
    write_atomically(path := tmp_path / "a", b"whole", replace=False)
    assert path.read_bytes() == b"whole" and set(tmp_path.iterdir()) == {path, *spared}
    os.utime(spared[1], (0, 0))
    sweep_drafts(tmp_path)
    assert not spared[1].exists()
