import io
import os
import shutil
import sys

import pandas as pd
import pytest
import requests

import intona
from intona import batches, parallel
from tests.classes import RECORDINGS, REFERENCES, numbers, zipped
from tests.processes import EXAMPLES, example_class, run_command

SHEET = EXAMPLES / "DTW_audio_list.xlsx"


def as_json(results):
    return [each.to_dict() for each in results.comparisons]


def whole(folder):
    return zipped({str(path.relative_to(folder)): path for path in folder.rglob("*") if path.is_file()})


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(EXAMPLES, tmp_path / "class")


@pytest.mark.parametrize("profile", ["speech", "classic"])
def test_the_library_the_command_and_the_service_give_equal_rows_and_files(api, tmp_path, profile):
    job = api.run("/v1/batches", **example_class(), profile=profile)
    results = intona.batch(SHEET, profile=profile)
    assert as_json(results) == numbers(api.rows(job))
    saved = results.save(tmp_path / "library", figures=False)
    run_command("batch", SHEET, "--profile", profile, "--no-figures", "--out", tmp_path)
    for link, name in (("csv", "results.csv"), ("contours_csv", "contours.csv")):
        served = requests.get(job["links"][link]).content
        assert served == (saved / name).read_bytes() == (tmp_path / "DTW_Output" / name).read_bytes()
    table = pd.read_csv(saved / "results.csv", float_precision="round_trip")
    assert list(results.rows) == list(table) and results.rows["dtw_distance"].equals(table["dtw_distance"])
    assert list(results.contours()) == list(pd.read_csv(saved / "contours.csv"))
    assert ("feedback_csv" in job["links"]) == (profile == "speech")


def test_a_folder_a_zip_and_any_number_of_processes_give_the_same_scores(tmp_path, monkeypatch):
    (tmp_path / "class.zip").write_bytes(whole(EXAMPLES)[1])
    expected = intona.batch(SHEET, processes=1).rows["score"]
    assert expected.notna().all()
    for path in (EXAMPLES, tmp_path / "class.zip"):
        assert intona.batch(path, processes=2).rows["score"].equals(expected)
    monkeypatch.setattr(parallel, "CAN_FORK", False)
    assert intona.batch(tmp_path / "class.zip", processes=2).rows["score"].equals(expected)


def test_a_download_is_recognised_against_a_folder_of_models(tmp_path):
    files = {
        "Ann Lee_7_assignsubmission_file/x.wav": RECORDINGS[1],
        "Bo_8_assignsubmission_file/y.wav": b"no",
    }
    (tmp_path / "all.zip").write_bytes(zipped(files)[1])
    results = intona.batch(tmp_path / "all.zip", reference_set=EXAMPLES / "NS_wav")
    ann, bo = results.comparisons
    assert (results.lms, ann.lms_id, ann.sent_no, bo.error.code) == ("moodle", "7", "2", "unreadable_audio")


@pytest.mark.parametrize(
    ("name", "code"), [("gone.csv", "unreadable_file"), ("NS_wav/1.wav", "missing_folder")]
)
def test_a_batch_that_cannot_be_planned_raises(name, code):
    with pytest.raises(intona.InputError) as caught:
        intona.batch(EXAMPLES / name)
    assert caught.value.code == code


@pytest.mark.skipif(sys.platform != "linux", reason="Only a forked child has the patched function")
def test_a_row_that_raises_or_kills_its_process_fails_alone(monkeypatch):
    real = batches.Runner.ending

    def poisoned(runner, position):
        if position == 3:
            os._exit(1)
        return 1 / 0 if position == 9 else real(runner, position)

    monkeypatch.setattr(batches.Runner, "ending", poisoned)
    codes = [each.error and each.error.code for each in intona.batch(SHEET, processes=2).comparisons]
    assert codes == [("analysis_failed" if position in (3, 9) else None) for position in range(12)]


def test_pitch_tiers_and_ranges_correct_their_own_rows_here_and_at_the_service(api, folder):
    sheet = "Sent_NO,Audio_File,Pitch range\n1,S01_Sent01.wav,\n1,S02_Sent01.wav,90–400\n2,S01_Sent02.wav,\n"
    (folder / SHEET.name).unlink()
    (folder / "sheet.csv").write_text(f"{sheet}3,S01_Sent03.wav,\n4,S01_Sent04.wav,loud\n")
    before = intona.batch(folder)
    saved = before.save(folder)
    shutil.copy(saved / "PitchTiers/Models/2.PitchTier", folder / "NS_wav")
    (folder / "Students_wav/S01_Sent01.PitchTier").write_text("0.3\t100\n1.5\t220\n")
    (folder / "Students_wav/S01_Sent03.PitchTier").write_text("nonsense")

    after = intona.batch(folder)
    drawn, ranged, same, bad_tier, bad_range = after.comparisons
    assert drawn.pitch_tier_file == "Students_wav/S01_Sent01.PitchTier"
    assert drawn.score < before.comparisons[0].score - 20
    assert (ranged.pitch_range, ranged.pitch_tier_file, ranged.extra) == ("90-400", None, {})
    assert (same.reference_pitch_tier_file, same.score) == ("NS_wav/2.PitchTier", before.comparisons[2].score)
    assert bad_tier.error.code == "invalid_pitch_tier" and "S01_Sent03.PitchTier" in bad_tier.error.message
    assert bad_range.error.code == "invalid_row" and "“loud”" in bad_range.error.message
    api.run("/v1/batches", **example_class())  # whose analyses of the same audio must not be reused
    assert numbers(api.rows(api.run("/v1/batches", archive=whole(folder)))) == as_json(after)


def test_a_set_keeps_its_pitch_range_and_tiers(api):
    tier = ("1.PitchTier", b"0.3\t100\n1.5\t220\n")
    set_id = api.submit("/v1/reference-sets", references=[*REFERENCES, tier], pitch_range="60-500")["id"]
    fields = {"student": RECORDINGS[0], "reference_set": set_id, "sent_no": "1"}
    row = api.run("/v1/comparisons", **fields)["result"]
    expected = intona.compare(
        REFERENCES[0], RECORDINGS[0], reference_pitch_range="60-500", reference_pitch_tier=io.BytesIO(tier[1])
    )
    assert (row["reference_pitch_range"], row["reference_pitch_tier_file"]) == ("60-500", "1.PitchTier")
    assert row["score"] == expected.score
    exported = requests.get(row["links"]["pitch_tier"]).content
    again = api.run("/v1/comparisons", **fields, pitch_tier=("mine.PitchTier", exported))["result"]
    assert (again["pitch_tier_file"], again["dtw"]) == ("mine.PitchTier", row["dtw"])
    assert api.post("/v1/comparisons", **fields, pitch_range="x").json()["field"] == "pitch_range"
