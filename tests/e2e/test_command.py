import json
import re
import shutil
import signal
import subprocess
import sys

import openpyxl
import pytest

from tests.classes import RECORDINGS, REFERENCES, large_class, zipped
from tests.processes import (
    EXAMPLES,
    INTONA,
    Api,
    Program,
    environment,
    intona,
    is_running,
    run_command,
    wait_for,
)

SHEET = EXAMPLES / "DTW_audio_list.xlsx"


def against(api):
    return {"url": api.url, "api_key": api.key}


def written(folder, fields):
    for name, files in (
        ("NS_wav", [(p.name, p.read_bytes()) for p in REFERENCES]),
        ("Students_wav", fields["recordings"]),
    ):
        (folder / name).mkdir()
        for file, content in files:
            (folder / name / file).write_bytes(content)
    (folder / "sheet.csv").write_bytes(fields["sheet"][1])
    return folder / "sheet.csv"


def test_batch_without_a_service_writes_the_workbooks_and_figures(tmp_path, api):
    run = run_command("batch", SHEET, "--profile", "classic", "--out", tmp_path)
    assert (run.returncode, run.stderr) == (0, "")
    output = tmp_path / "DTW_Output"
    assert len(list(output.glob("Contours/*.png"))) == 24
    header, first, *_ = openpyxl.load_workbook(output / "01_Standard_DTW_z.xlsx").worksheets[0].values
    assert header == ("Sent_NO", "Test File", "DTW_Original_Distance_z", "Sentence")
    pair = run_command(
        "compare", REFERENCES[0], RECORDINGS[0], "--profile", "classic", "--json", **against(api)
    )
    assert (first[1], round(first[2], 10)) == (
        RECORDINGS[0].name,
        round(json.loads(pair.stdout)["dtw"]["distance"], 10),
    )


def test_a_failed_row_is_named_and_exits_with_1_but_the_rest_is_written(tmp_path, api):
    shutil.copytree(EXAMPLES, tmp_path / "class")
    (tmp_path / "class/Students_wav/S02_Sent03.wav").unlink()
    preview = run_command("batch", tmp_path / "class" / SHEET.name, "--dry-run", **against(api))
    assert (preview.returncode, api.get("/v1/jobs").json()["results"]) == (1, [])
    assert "S02_Sent03.wav" in preview.stdout and "11 of 12" in preview.stdout
    run = run_command("batch", tmp_path / "class", "--no-figures", **against(api))
    assert run.returncode == 1 and "missing_recording" in run.stderr and "11 of 12" in run.stdout
    assert {"report.xlsx", "grades.csv"} < {path.name for path in (tmp_path / "class/DTW_Output").iterdir()}


def test_compare_prints_a_score_and_tells_a_bad_file_from_a_refusal(api):
    good = run_command("compare", REFERENCES[0], RECORDINGS[0], **against(api))
    assert good.returncode == 0 and re.match(r"Score [\d.]+ of 100", good.stdout)
    assert run_command("compare", REFERENCES[0], SHEET, **against(api)).returncode == 1
    refused = run_command("compare", REFERENCES[0], RECORDINGS[0], url=api.url, api_key="wrong")
    assert refused.returncode == 2 and "key is wrong" in refused.stderr


def test_a_set_is_made_used_and_deleted_from_the_command(tmp_path, api):
    set_id = run_command(
        "sets", "create", EXAMPLES / "NS_wav", "--sheet", SHEET, **against(api)
    ).stdout.strip()
    assert set_id in run_command("sets", "list", **against(api)).stdout
    assert "3.wav" in run_command("sets", "show", set_id, **against(api)).stdout
    assert run_command(
        "recognize", RECORDINGS[2], "--reference-set", set_id, **against(api)
    ).stdout.startswith("3 ")
    (tmp_path / "lms.zip").write_bytes(zipped({"Ann Lee_7_assignsubmission_file/x.wav": RECORDINGS[1]})[1])
    assert (
        run_command("batch", tmp_path / "lms.zip", "--reference-set", set_id, **against(api)).returncode == 0
    )
    assert "Ann Lee,7," in (tmp_path / "DTW_Output/grades.csv").read_text()
    assert run_command("sets", "delete", set_id, **against(api)).returncode == 0
    by_folder = run_command(
        "compare", RECORDINGS[1], "--reference-set", EXAMPLES / "NS_wav", "--json", **against(api)
    )
    assert (json.loads(by_folder.stdout)["sent_no"], api.get("/v1/reference-sets").json()["results"]) == (
        "2",
        [],
    )


def test_ctrl_c_cancels_the_job(tmp_path, api):
    sheet = written(tmp_path, large_class(10_000, distinct=12))
    with Program([*INTONA, "batch", sheet], tmp_path / "log", env=environment(**against(api))) as command:
        (job,) = wait_for(
            lambda: [job for job in api.get("/v1/jobs").json()["results"] if job["counts"]["succeeded"] > 200]
        )
        command.process.send_signal(signal.SIGINT)
        assert (command.process.wait(30), command.output()) == (130, "Stopped.\n")
    assert api.job(job)["status"] == "canceled"


def test_ctrl_c_leaves_no_process_and_no_file(tmp_path):
    fields, scratch = large_class(10_000, distinct=12), tmp_path / "scratch"
    scratch.mkdir()
    files = {f"NS_wav/{path.name}": path for path in REFERENCES} | dict(
        [fields["sheet"], *fields["recordings"]]
    )
    (tmp_path / "class.zip").write_bytes(zipped(files)[1])
    with Program(
        [*INTONA, "batch", tmp_path / "class.zip"],
        tmp_path / "log",
        env=environment(TMPDIR=scratch, concurrency=2),
    ) as command:
        family = wait_for(lambda: len(found := command.family()) >= 3 and found, 300)
        command.process.send_signal(signal.SIGINT)
        assert (command.process.wait(60), command.output()) == (130, "Stopped.\n")
    assert not any(map(is_running, family)) and list(scratch.iterdir()) == []


@pytest.fixture(params=["here", "at a service"])
def where(request):
    return against(request.getfixturevalue("api")) if request.param == "at a service" else {}


def test_annotations_beside_the_recordings_are_not_taken_for_audio(tmp_path, where):
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    for name in ("NS_wav/4.Pitch", "NS_wav/4.TextGrid", "NS_wav/4.txt", "Students_wav/S01_Sent01.TextGrid"):
        (tmp_path / name).write_text("notes")
    run = run_command("batch", tmp_path / SHEET.name, "--no-figures", **where)
    assert run.returncode == 0 and "12 of 12" in run.stdout, run.stderr


def test_a_rerun_replaces_the_old_output_keeps_the_users_files_and_names_its_profile(tmp_path, where):
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    (tmp_path / "one.csv").write_text("Sent_NO,Audio_File\n1,S01_Sent01.wav")
    first, output = run_command("batch", tmp_path / "one.csv", **where), tmp_path / "DTW_Output"
    assert first.stdout.splitlines()[-1].startswith("Profile speech (")
    assert {path.relative_to(output).as_posix() for path in output.rglob("*.*")} == {
        *("01_Standard_DTW_z.xlsx", "02_DDTW_z.xlsx", "report.xlsx"),
        *("results.csv", "contours.csv", "feedback.csv", "grades.csv", "words.csv"),
        "TextGrids/S01_Sent01.TextGrid",
        *("Contours/DTW_S01_Sent01.png", "Contours/DDTW_S01_Sent01.png", "Feedback/Feedback_S01_Sent01.png"),
        *("PitchTiers/Students/S01_Sent01.PitchTier", "PitchTiers/Models/1.PitchTier"),
    }
    (output / "Contours/mine.txt").write_text("mine")
    second = run_command("batch", tmp_path / "one.csv", "--profile", "classic", "--no-figures", **where)
    assert second.stdout.splitlines()[-1] == "Profile classic (classic-1)"
    assert {path.relative_to(output).as_posix() for path in output.rglob("*")} == {
        *("01_Standard_DTW_z.xlsx", "02_DDTW_z.xlsx", "results.csv", "contours.csv"),
        *("Contours", "Contours/mine.txt"),
    }


def test_compare_takes_a_pitch_range_and_the_pitch_tier_beside_a_file(tmp_path, where):
    shutil.copy(REFERENCES[0], tmp_path)
    (tmp_path / "1.PitchTier").write_text("0.5\t100\n1.0\t200\n")
    run = run_command("compare", tmp_path / "1.wav", RECORDINGS[0], "--pitch-range", "75 - 400", **where)
    assert "Pitch range: 75-400" in run.stdout and "Reference pitch tier file: 1.PitchTier" in run.stdout
    refused = run_command("compare", REFERENCES[0], RECORDINGS[0], "--pitch-range", "high", **where)
    assert refused.returncode == 2 and "not a pitch range" in refused.stderr


def test_without_a_service_a_bad_file_is_a_failed_row_and_a_set_is_a_folder():
    bad = run_command("compare", REFERENCES[0], SHEET, "--json")
    assert (bad.returncode, json.loads(bad.stdout)["error"]["code"]) == (1, "unreadable_audio")
    assert run_command("recognize", RECORDINGS[2], "--reference-set", EXAMPLES / "NS_wav").stdout.startswith(
        "3\n"
    )
    by_id = run_command("recognize", RECORDINGS[2], "--reference-set", "0" * 32)
    assert by_id.returncode == 2 and "--url" in by_id.stderr
    assert "12 of 12" in run_command("batch", EXAMPLES, "--dry-run").stdout


def test_serve_prints_a_key_on_its_first_start_only(tmp_path):
    with intona("serve", tmp_path, api_key="") as service:
        service.api.wait_until_ready()
        key = re.search(r"shown only now: (\S+)", service.output())[1]
        assert Api(service.api.url, key).get("/v1/jobs").ok
        busy = run_command("serve", "--port", service.api.url.rpartition(":")[2], "--data", service.data)
        assert busy.returncode == 1 and "already in use" in busy.stderr
        service.kill()
        service.start()
        service.api.wait_until_ready()
        assert (service.output().count("shown only now"), service.output().count(key)) == (1, 1)


def test_a_bad_setting_is_named(tmp_path):
    run = run_command("worker", "--data", tmp_path, max_batch_rows="many")
    assert run.returncode == 1 and "INTONA_MAX_BATCH_ROWS" in run.stderr and "Traceback" not in run.stderr


def test_the_api_imports_no_numerics_even_indirectly():
    script = "import sys, intona_service.server; print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "flask" in modules and not {"numpy", "numba", "pandas", "scipy"} & set(modules)
