"""The files that a job offers, by the name of their link, and where their blobs live."""

from pathlib import PurePosixPath

from intona.export.output import TABLES, for_profile
from intona.results import RowStatus
from intona_shared.records import Job, JobKind, StoredRow

OUTPUT = "DTW_Output.zip"
JOB_FILES = TABLES | {"output": OUTPUT}
ROW_FILES = {
    "dtw_plot": "dtw.png",
    "ddtw_plot": "ddtw.png",
    "feedback_plot": "feedback.png",
    "contours": "contours.json",
    "pitch_tier": "student.PitchTier",
    "reference_pitch_tier": "reference.PitchTier",
    "reference_audio": "reference.wav",
    "student_audio": "student.wav",
}
LINK_OF_FILE = {name: link for link, name in (JOB_FILES | ROW_FILES).items()}
MEDIA_TYPES = {
    ".csv": "text/csv; charset=utf-8",
    ".json": "application/json",
    ".PitchTier": "text/plain; charset=utf-8",
    ".png": "image/png",
    ".wav": "audio/wav",
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    ".zip": "application/zip",
}


def job_files(job: Job) -> dict[str, str]:
    return {} if job.kind == JobKind.RECOGNITION else for_profile(JOB_FILES, job.profile)


def row_files(job: Job, row: StoredRow) -> dict[str, str]:
    if row.result.status != RowStatus.SUCCEEDED:
        return {}
    offered = ["student_audio"] if job.kind == JobKind.RECOGNITION else for_profile(ROW_FILES, job.profile)
    return {link: row_file(row.position, link) for link in offered}


def row_file(position: int, link: str) -> str:
    return f"{position}/{ROW_FILES[link]}"


def media_type(name: str) -> str:
    return MEDIA_TYPES[PurePosixPath(name).suffix]


def pack_key(job_or_set_id: str) -> str:
    return f"{job_or_set_id}/audio.pack"


def file_key(job_id: str, name: str) -> str:
    return f"{job_id}/files/{name}"
