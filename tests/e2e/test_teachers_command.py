"""A teacher's term from the command line, on PostgreSQL."""

import json
import re

from tests.assignments import recording
from tests.classes import zipped
from tests.processes import EXAMPLES, KEY, Api, intona, run_command


def test_an_assignment_from_its_set_to_its_grades_and_an_erasure(tmp_path, postgres):
    with intona("serve", tmp_path, database_url=postgres.new_database()) as service:
        service.api.wait_until_ready()

        def run(*words):
            done = run_command(*words, url=service.api.url, api_key=KEY, cwd=tmp_path)
            assert done.returncode == 0, done.stderr
            return done.stdout.strip()

        def grades():
            return {
                each["learner"]: each["grade"]
                for each in json.loads(run("assignments", "gradebook", week, "--json"))
            }

        set_id = run("sets", "create", EXAMPLES / "NS_wav")
        assert "Hello" in run("sets", "edit", set_id, "--text", "3", "Hello", "--remove", "4")
        week = run(
            "assignments",
            "create",
            set_id,
            "Week 1",
            "--sentences",
            "1",
            "--course",
            "EN",
            "--max-attempts",
            "3",
        )
        assert "max_attempts" not in run("assignments", "edit", week, "--max-attempts", "")
        (tmp_path / "class.txt").write_text("ana/1\tAna Silva\n\nben\n")
        link, _ = run("assignments", "links", week, "class.txt").splitlines()
        ana = Api(service.api.url, re.search(r"^ana/1\t.*token=(\S+)", link)[1])
        own = ana.post("/v1/comparisons", student=recording(1, 1), assignment=week, wait=60).json()["result"]
        other = json.loads(
            run("compare", recording(2, 1), "--assignment", week, "--learner", "ben", "--json")
        )
        (tmp_path / "all.zip").write_bytes(zipped({"Cy_7_assignsubmission_file/a.wav": recording(3, 1)})[1])
        run("batch", "all.zip", "--assignment", week, "--no-figures")
        assert list(grades().items())[:2] == [("ana/1", own["score"]), ("ben", other["score"])]

        assert "(ours: " in run("assignments", "grade", week, "ben", "--grade", "55", "--comment", "Fine")
        run("assignments", "export", week, "--out", "files")
        assert "ben,,55.0," in (tmp_path / "files/grades.csv").read_text()
        attempt = run("assignments", "attempts", week, "--learner", "Cy").split()[0]
        assert " dee " in run("assignments", "move", week, attempt, "--learner", "dee")
        assert "Ana Silva  Week 1: " in run("assignments", "course", "EN")
        run("assignments", "revoke", week, "ana/1")
        assert ana.get(f"/v1/assignments/{week}").status_code == 401
        assert len(run("learners", "show", "ana/1").splitlines()) == 1
        run("learners", "erase", "ana/1", "--yes")
        assert set(grades()) == {"ben", "Cy", "dee"}
        run("assignments", "delete", week, "--yes")
        assert run("assignments", "list") == "" and service.api.get("/v1/jobs").json()["results"] == []
