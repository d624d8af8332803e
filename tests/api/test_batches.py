import csv
import io
import zipfile

import openpyxl
import pytest
import requests

from intona_service.schemas import BRIEF_FIELDS, MarkPageSchema, PreviewSchema, RowPageSchema
from tests.classes import RECORDINGS, REFERENCES, csv_sheet, large_class, numbers, zipped
from tests.processes import EXAMPLES, example_class, wait_for

ROUTE = "/v1/batches"


def workbook(link):
    return openpyxl.load_workbook(io.BytesIO(requests.get(link).content))


def output(job):
    answer = wait_for(lambda: (got := requests.get(job["links"]["output"])).status_code == 200 and got)
    return zipfile.ZipFile(io.BytesIO(answer.content))


def test_the_marks_are_the_results_in_brief(api):
    fields = example_class()
    job = api.run(ROUTE, **fields | {"recordings": fields["recordings"][1:]})
    first = api.get(f"/v1/jobs/{job['id']}/marks?limit=7").json()
    last = api.get(first["next"]).json()
    assert (MarkPageSchema().validate(first), last["next"]) == ({}, None)
    rows = api.rows(job)
    assert rows[0]["error"] and any(len(row["feedback"]) > 1 for row in rows)
    assert first["results"] + last["results"] == [
        {name: row[name] for name in (*BRIEF_FIELDS, "position")}
        | {"feedback": [{"message": item["message"]} for item in row["feedback"][:1]]}
        for row in rows
    ]


def test_a_class_gives_a_row_for_each_line_in_sheet_order(api):
    job = api.run(ROUTE, **example_class())
    assert (job["status"], job["counts"]["succeeded"]) == ("succeeded", 12)
    page = api.get(job["links"]["results"]).json()
    assert RowPageSchema().validate(page) == {}
    assert [row["row"] for row in page["results"]] == list(range(2, 14))
    assert all(row["reference_file"] == f"{int(row['audio_file'][8:10])}.wav" for row in page["results"])


CLASS_FILES = {f"Class 3/{path.relative_to(EXAMPLES)}": path for path in EXAMPLES.rglob("*.*")}
EITHER_METHOD = pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])


@EITHER_METHOD
def test_a_zip_of_the_folder_gives_the_same_numbers_as_loose_files(api, new_owner, method):
    other = new_owner()
    archive = zipped(CLASS_FILES | {"__MACOSX/._1.wav": b"junk"}, method)
    from_zip = other.rows(other.run(ROUTE, archive=archive))
    loose = api.rows(api.run(ROUTE, **example_class()))
    assert [(r["dtw"], r["score"], r["student"]) for r in from_zip] == [
        (r["dtw"], r["score"], r["student"]) for r in loose
    ]


@EITHER_METHOD
@pytest.mark.parametrize("notes", [b"private" * 100, b"private" * 10**6], ids=["few", "many"])
def test_of_a_zip_only_the_recordings_are_stored(service, api, method, notes):
    archive = zipped({"first.bin": notes} | CLASS_FILES | {"last.bin": notes}, method)
    job = api.run(ROUTE, archive=archive)
    pack = (service.data / "blobs" / job["id"] / "audio.pack").read_bytes()
    recordings = [path.read_bytes() for path in (*REFERENCES, *RECORDINGS)]
    assert len(pack) < 1.01 * sum(map(len, recordings))
    for recording in recordings:
        assert recording in pack
        pack = pack.replace(recording, b"")
    assert not any(pack)


def test_a_zip_whose_headers_have_extra_fields_is_read_in_place(api):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, path in CLASS_FILES.items():
            with archive.open(name, "w", force_zip64=True) as entry:  # only its local header has the field
                entry.write(path.read_bytes())
    job = api.run(ROUTE, archive=("class.zip", b"a stub that unpacks it" + file.getvalue()))
    assert numbers(api.rows(job)) == numbers(api.rows(api.run(ROUTE, archive=zipped(CLASS_FILES))))
    assert job["counts"]["succeeded"] == len(RECORDINGS)


def test_a_zip_that_holds_only_a_zip_gives_the_same_numbers(api):
    inner = zipped(CLASS_FILES)
    plain, nested = (api.rows(api.run(ROUTE, archive=each)) for each in (inner, zipped(dict([inner]))))
    assert [row["score"] for row in nested] == [row["score"] for row in plain]
    assert None not in [row["score"] for row in plain]


def test_damage_in_a_zip_that_is_not_compressed_is_refused_by_name(api):
    name, data = zipped(CLASS_FILES)
    at = data.index(RECORDINGS[3].read_bytes()) + 5000
    answer = api.post(ROUTE, archive=(name, data[:at] + b"damage" + data[at + 6 :]))
    assert (answer.status_code, answer.json()["code"]) == (422, "invalid_archive")
    assert RECORDINGS[3].name in answer.json()["detail"]


def test_kept_analyses_give_the_same_rows_as_fresh_ones(api):
    first, second = (api.rows(api.run(ROUTE, **example_class())) for _ in range(2))
    assert numbers(first) == numbers(second)


def test_bad_rows_fail_alone_and_stay_in_every_output(api):
    good = RECORDINGS[0]
    rows = [(1, good.name), (1, "S01_Sent1.wav"), (9, good.name), ("", good.name), (1, "noise.wav")]
    job = api.run(ROUTE, sheet=csv_sheet(rows), references=REFERENCES, recordings=[good, ("noise.wav", b"?")])
    assert (job["status"], job["counts"]["succeeded"], job["counts"]["failed"]) == ("succeeded", 1, 4)
    found = api.rows(job)
    codes = [row["error"] and row["error"]["code"] for row in found]
    assert codes == [None, "missing_recording", "missing_reference", "invalid_row", "unreadable_audio"]
    assert good.name in found[1]["error"]["message"]
    for link, method in (("dtw_workbook", "dtw"), ("ddtw_workbook", "ddtw")):
        distances = [
            line[2] for line in workbook(job["links"][link]).worksheets[0].iter_rows(2, values_only=True)
        ]
        assert distances == [pytest.approx(found[0][method]["distance"], rel=1e-12), None, None, None, None]
    assert len(list(csv.reader(io.StringIO(requests.get(job["links"]["csv"]).text)))) == 6
    assert len(workbook(job["links"]["report"]).sheetnames) >= 5


def test_a_batch_whose_rows_all_fail_ends_at_once(api):
    job = api.submit(
        ROUTE, sheet=csv_sheet([(1, "gone.wav")]), references=REFERENCES, recordings=RECORDINGS[0]
    )
    assert (job["status"], job["counts"]["failed"]) == ("succeeded", 1)
    assert "DTW_Output/report.xlsx" in output(job).namelist()


def test_results_are_paged_and_all_listed_while_the_job_runs(api):
    job = api.submit(ROUTE, **large_class(3000, distinct=12))
    first = api.get(f"/v1/jobs/{job['id']}/results?limit=1000&cursor=2000").json()
    assert (first["results"][-1]["row"], first["results"][-1]["status"], first["next"]) == (
        3001,
        "queued",
        None,
    )
    assert requests.get(job["links"]["report"]).json()["code"] == "job_not_finished"
    assert requests.get(job["links"]["output"]).json()["stage"] == "analysing"
    assert [row["row"] for row in api.rows(job)] == list(range(2, 3002))
    api.call("DELETE", job["links"]["self"])


def test_the_output_reports_progress_then_holds_what_the_notebook_wrote(api):
    job = api.run(ROUTE, **example_class(), profile="classic")
    first = requests.get(job["links"]["output"])
    assert (first.status_code, first.headers["Retry-After"], first.json()["total"]) == (202, "1", 12)
    figures = {f"Contours/{method}_{path.stem}.png" for method in ("DTW", "DDTW") for path in RECORDINGS}
    tables = {"01_Standard_DTW_z.xlsx", "02_DDTW_z.xlsx", "results.csv", "contours.csv"}
    tiers = {f"PitchTiers/Students/{path.stem}.PitchTier" for path in RECORDINGS}
    tiers |= {f"PitchTiers/Models/{path.stem}.PitchTier" for path in REFERENCES}
    expected = {f"DTW_Output/{name}" for name in {*tables, *figures, *tiers}}
    archive = output(job)
    assert set(archive.namelist()) == expected
    assert (
        archive.read("DTW_Output/Contours/DTW_S01_Sent01.png")
        == requests.get(api.rows(job)[0]["links"]["dtw_plot"]).content
    )


def test_recordings_with_one_stem_keep_separate_figures(api):
    names = ["Ann/take.wav", "Bo/take.wav", "Cy/TAKE.wav", "Di/a:b?.wav"]
    recordings = [(name, path.read_bytes()) for name, path in zip(names, RECORDINGS[::4] * 2, strict=False)]
    job = api.run(
        ROUTE, sheet=csv_sheet((1, name) for name in names), references=REFERENCES, recordings=recordings
    )
    figures = [name.rpartition("/")[2] for name in output(job).namelist() if "/DTW_" in name]
    assert figures == [
        "DTW_take_Ann_row2.png",
        "DTW_take_Bo_row3.png",
        "DTW_TAKE_Cy_row4.png",
        "DTW_a_b_.png",
    ]


def test_the_job_states_the_encoding_and_the_field_overrides_it(api):
    text = "Sent_NO;Audio_File;Sentence;반\n1;김민수_1.wav;안녕하세요 반갑습니다;=1+1\n"
    fields = {"references": REFERENCES, "recordings": ("김민수_1.wav", RECORDINGS[0].read_bytes())}
    job = api.run(ROUTE, sheet=("a.csv", text.encode("cp949")), encoding="cp949", **fields)
    (row,) = api.rows(job)
    assert (job["encoding"], row["status"], row["student"], row["extra"]) == (
        "cp949",
        "succeeded",
        "김민수",
        {"반": "=1+1"},
    )
    refused = api.post(ROUTE, sheet=("a.csv", text.encode("cp949")), encoding="utf-8", **fields)
    assert (refused.status_code, refused.json()["field"]) == (422, "encoding")


@pytest.mark.parametrize("field", ["sheet", "references", "recordings"])
def test_a_batch_without_one_of_its_parts_is_refused_by_name(api, field):
    answer = api.post(ROUTE, **example_class() | {field: []})
    assert (answer.status_code, answer.json()["field"]) == (422, field)


@pytest.mark.parametrize("field", ["sheet", "archive"])
def test_a_damaged_file_is_refused_and_leaves_nothing(api, service, field):
    answer = api.post(ROUTE, **example_class() | {field: ("file", b"PK\x03\x04 and then nothing")})
    assert (answer.status_code, answer.json()["field"]) == (422, field)
    wait_for(lambda: not list((service.data / "tmp").iterdir()))


def test_a_preview_matches_by_names_and_stores_nothing(api):
    sheet = csv_sheet([("01", "a"), (2, "b.wav"), (3, "A.WAV")])
    names = {"reference_names": ["1.mp3", "2.wav", "4.wav"], "recording_names": ["a.wav", "z.wav"]}
    preview = api.post(f"{ROUTE}/preview", sheet=sheet, **names).json()
    assert PreviewSchema().validate(preview) == {}
    assert preview["counts"] == {"total": 3, "matched": 1, "failed": 2}
    assert (preview["rows"][0]["reference_file"], preview["rows"][0]["recording_file"]) == ("1.mp3", "a.wav")
    assert (preview["missing_references"], preview["missing_recordings"]) == (["3"], ["b.wav"])
    assert (preview["unused_references"], preview["unused_recordings"]) == (["4.wav"], ["z.wav"])
    assert api.get("/v1/jobs").json()["results"] == []
