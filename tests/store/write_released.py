"""Writes a data folder with today's schema into released/: python -m tests.store.write_released

Beside it goes what the API said of it, which every later release must still say.
"""

import json
import tarfile
import tempfile
from pathlib import Path

import requests

from intona_shared.store.installation import known_schemas
from tests.classes import csv_sheet, numbers
from tests.processes import Api, intona, run_command
from tests.sounds import voice, wav_bytes

RELEASED = Path(__file__).with_name("released")
FOR_EVER = {"retention_days": 365_000}


def sound(name, *pitch_hz):
    return name, wav_bytes(voice(pitch_hz, seconds=0.5, rate=8000), rate=8000)


def everything(api):
    """All that the API says of the owner's sets, ended jobs and assignments, less the links."""
    sets = [
        api.get(f"/v1/reference-sets/{each['id']}").json()
        for each in api.get("/v1/reference-sets").json()["results"]
    ]
    jobs = {}
    for job in api.get("/v1/jobs?metadata=state:ended").json()["results"]:
        rows = api.rows(job)
        contours = [
            requests.get(row["links"]["contours"]).json() for row in rows if "contours" in row["links"]
        ]
        jobs[job["id"]] = {
            "job": numbers([job | {"result": None}])[0],
            "rows": numbers(rows),
            "contours": contours,
        }
    assignments = [
        {
            "assignment": each,
            "grades": api.get(f"/v1/assignments/{each['id']}/gradebook").json()["results"],
            "attempts": numbers(api.get(f"/v1/assignments/{each['id']}/attempts").json()["results"]),
        }
        for each in api.get("/v1/assignments").json()["results"]
    ]
    for each in sets:
        each["references"] = [{**entry, "audio": len(entry["audio"])} for entry in each["references"]]
    return {"sets": sets, "jobs": jobs, "assignments": assignments}


def write(folder):
    key = run_command("keys", "create", "--owner", "school", "--data", folder / "data").stdout.strip()
    model, attempt = sound("1.wav", 120, 180, 100), sound("김_1.wav", 200, 260, 190)
    with intona("api", folder, **FOR_EVER) as front:
        api, ended = Api(front.api.url, key), '{"state": "ended"}'
        with intona("worker", folder):
            api.wait_until_ready()
            set_id = api.submit("/v1/reference-sets", references=model, name="Week 1")["id"]
            sheet = csv_sheet([(1, attempt[0], "A"), (1, "gone.wav", "B")], "Sent_NO,Audio_File,Group")
            api.run("/v1/batches", sheet=sheet, recordings=attempt, reference_set=set_id, metadata=ended)
            api.run("/v1/comparisons", reference=model, student=attempt, profile="classic", metadata=ended)
            api.run("/v1/recognitions", recording=attempt, reference_set=set_id, metadata=ended)
            week = api.call(
                "POST", "/v1/assignments", json={"title": "Week 1", "reference_set": set_id}
            ).json()["id"]
            api.run(
                "/v1/comparisons",
                student=attempt,
                assignment=week,
                learner="김/1",
                sent_no="1",
                metadata=ended,
            )
            api.call("PUT", f"/v1/assignments/{week}/gradebook/김%2F1", json={"grade": 70, "comment": "Good"})
            expected = everything(api)
        waiting = api.submit("/v1/comparisons", student=attempt, reference_set=set_id, sent_no="1")
    schema = known_schemas()[-1]
    with tarfile.open(RELEASED / f"{schema}.tar.xz", "x:xz") as archive:
        # Without the made files, so that the test has to make them from what is stored.
        for path in [*folder.glob("data/intona.sqlite3*"), *folder.glob("data/blobs/*/audio.pack")]:
            archive.add(path, path.relative_to(folder))
    (RELEASED / f"{schema}.json").write_text(
        json.dumps({"key": key, "waiting": waiting["id"], "said": expected})
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        write(Path(scratch))
