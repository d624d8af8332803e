"""The files that a job offers, by the name of their link, and where their blobs live."""

from pathlib import PurePosixPath

from intona.results import Profile
from intona_shared.records import Job, JobKind, Row, Status

JOB_FILES = {
    "report": "report.xlsx",
    "dtw_workbook": "01_Standard_DTW_z.xlsx",
    "ddtw_workbook": "02_DDTW_z.xlsx",
    "output": "DTW_Output.zip",
    "csv": "results.csv",
    "grades": "grades.csv",
}
ROW_FILES = {
    "dtw_plot": "dtw.png",
    "ddtw_plot": "ddtw.png",
    "feedback_plot": "feedback.png",
    "contours": "contours.json",
    "reference_audio": "reference.wav",
    "student_audio": "student.wav",
}
OUTPUT = JOB_FILES["output"]
OUTPUT_FOLDER = "DTW_Output"
MEDIA_TYPES = {
    ".csv": "text/csv; charset=utf-8",
    ".json": "application/json",
    ".png": "image/png",
    ".wav": "audio/wav",
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    ".zip": "application/zip",
}
_NEED_A_SCORE = ("grades", "feedback_plot")


def _for_profile(files: dict[str, str], profile: str) -> dict[str, str]:
    if profile == Profile.SPEECH:
        return files
    return {link: name for link, name in files.items() if link not in _NEED_A_SCORE}


def job_files(job: Job) -> dict[str, str]:
    return {} if job.kind == JobKind.RECOGNITION else _for_profile(JOB_FILES, job.profile)


def output_tables(profile: str) -> dict[str, str]:
    """The tables in the output folder. Under `classic` it holds only what the notebook wrote."""
    wanted = [
        "dtw_workbook",
        "ddtw_workbook",
        *(["report", "csv", "grades"] if profile == Profile.SPEECH else []),
    ]
    return {link: JOB_FILES[link] for link in wanted}


def row_files(job: Job, row: Row) -> dict[str, str]:
    if row.document["status"] != Status.SUCCEEDED:
        return {}
    if job.kind == JobKind.RECOGNITION:
        offered = {"student_audio": ROW_FILES["student_audio"]}
    else:
        offered = _for_profile(ROW_FILES, job.profile)
    return {link: f"{row.position}/{name}" for link, name in offered.items()}


def media_type(name: str) -> str:
    return MEDIA_TYPES[PurePosixPath(name).suffix]


def pack_key(job_id: str) -> str:
    return f"{job_id}/audio.pack"


def file_key(job_id: str, name: str) -> str:
    return f"{job_id}/files/{name}"
