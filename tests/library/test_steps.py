"""Rows that take each step together end as they would alone."""

import intona
from intona import recordings
from intona.steps import finished, together
from tests.classes import RECORDINGS, REFERENCES


def counting(name, steps, taken):
    for _ in range(steps):
        taken.append(name)
        yield
    return name


def test_works_take_turns_and_end_in_order():
    taken = []
    works = [counting("a", 3, taken), counting("b", 0, taken), counting("c", 2, taken)]
    assert finished(together(works)) == ["a", "b", "c"]
    assert "".join(taken) == "acaca"


def test_a_recording_that_several_rows_share_is_tracked_once(tmp_path, monkeypatch):
    tracked, track = [], recordings.track
    monkeypatch.setattr(recordings, "track", lambda *given: tracked.append(1) or track(*given))
    for folder, path in (("NS_wav", REFERENCES[0]), ("Students_wav", RECORDINGS[0])):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / path.name).write_bytes(path.read_bytes())
    (tmp_path / "sheet.csv").write_text("Sent_NO,Audio_File\n" + f"1,{RECORDINGS[0].name}\n" * 12)
    rows = intona.batch(tmp_path / "sheet.csv", processes=1).comparisons
    assert len(tracked) == 2
    assert [row.score for row in rows] == [intona.compare(REFERENCES[0], RECORDINGS[0]).score] * 12
