"""What the docs tell people to run, and the settings that they list."""

import json
import re
import shutil
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

from intona.limits import Limits
from intona_shared.settings import Settings
from tests.classes import RECORDINGS, zipped
from tests.processes import EXAMPLES, environment

ROOT = Path(__file__).parents[2]


def test_the_readmes_curl_example_works_as_pasted(api, tmp_path):
    command = re.search(r"```sh\n(curl .*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    (tmp_path / ".intona-key").write_text(f"{api.key}\n")
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    printed = subprocess.check_output(
        command.replace("http://127.0.0.1:8000", api.url), shell=True, cwd=tmp_path
    )
    assert json.loads(printed)["result"]["feedback"][0]["start"] > 0


def test_the_lms_example_turns_a_download_into_grades(api, tmp_path):
    (tmp_path / "all.zip").write_bytes(
        zipped({"Min Kim_12345_assignsubmission_file/x.wav": RECORDINGS[1]})[1]
    )
    command = [sys.executable, ROOT / "examples/lms.py", EXAMPLES / "NS_wav", "all.zip"]
    printed = subprocess.check_output(
        command, cwd=tmp_path, env=environment(url=api.url, api_key=api.key), text=True
    )
    assert printed.startswith("Min Kim 2 ")
    assert "Min Kim,12345," in (tmp_path / "grades.csv").read_text()


def test_every_setting_is_documented():
    pages = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    names = [
        f"INTONA_{each.name.upper()}"
        for each in (*fields(Settings), *fields(Limits))
        if each.name != "limits"
    ]
    assert [name for name in names if f"`{name}`" not in pages] == []


def test_the_study_in_python_runs_from_a_sheet_to_a_plot(tmp_path):
    page = (ROOT / "docs/python.md").read_text()
    shutil.copytree(EXAMPLES, tmp_path / "study")
    (tmp_path / "study/sheet.csv").write_text(re.search(r"```csv\n(.*?)```", page, re.DOTALL)[1])
    script = "".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert re.search(r"Training +[\d.]+ +[\d.]+", printed)
    assert (tmp_path / "scores.pdf").read_bytes().startswith(b"%PDF")
    assert "<svg" in (tmp_path / "worst.svg").read_text()
    assert (tmp_path / "study/DTW_Output/contours.csv").is_file()
