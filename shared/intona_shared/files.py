"""The files that a job offers, by the name of their link, and where their blobs live."""

from pathlib import PurePosixPath

from intona.errors import ErrorCode
from intona.export.output import TABLES, for_profile
from intona.results import RowStatus
from intona_shared.records import FIRST_PACK, Job, JobKind, StoredRow

OUTPUT = "DTW_Output.zip"
JOB_FILES = TABLES | {"output": OUTPUT}
ASSIGNMENT_FILES = {link: TABLES[link] for link in ("report", "csv", "grades")}
TAKES = "takes"
ROW_FILES = {
    "dtw_plot": "dtw.png",
    "ddtw_plot": "ddtw.png",
    "feedback_plot": "feedback.png",
    "contours": "contours.json",
    "pitch_tier": "student.PitchTier",
    "reference_pitch_tier": "reference.PitchTier",
    "textgrid": "student.TextGrid",
    "reference_audio": "reference.wav",
    "student_audio": "student.wav",
    "corrected_audio": "corrected.wav",
}
LINK_OF_FILE = {name: link for link, name in (JOB_FILES | ROW_FILES).items()}
MEDIA_TYPES = {
    ".csv": "text/csv; charset=utf-8",
    ".json": "application/json",
    ".PitchTier": "text/plain; charset=utf-8",
    ".TextGrid": "text/plain; charset=utf-8",
    ".png": "image/png",
    ".wav": "audio/wav",
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    ".zip": "application/zip",
}


def job_files(job: Job) -> dict[str, str]:
    return {} if job.kind == JobKind.RECOGNITION else for_profile(JOB_FILES, job.profile)


def row_files(job: Job, row: StoredRow) -> dict[str, str]:
    if row.result.status != RowStatus.SUCCEEDED:
        # A teacher must hear a recording that was not recognised, to tell which sentence it is.
        is_audible = row.result.error and row.result.error.code == ErrorCode.UNRECOGNIZED
        return {"student_audio": row_file(row.position, "student_audio")} if is_audible else {}
    offered = ["student_audio"] if job.kind == JobKind.RECOGNITION else for_profile(ROW_FILES, job.profile)
    unscored = ("corrected_audio",) if row.result.score is None else ()
    return {link: row_file(row.position, link) for link in offered if link not in unscored}


def row_file(position: int, link: str) -> str:
    return f"{position}/{ROW_FILES[link]}"


def media_type(name: str) -> str:
    return MEDIA_TYPES[PurePosixPath(name).suffix]


def take_file(position: int) -> str:
    return f"{TAKES}/{position}.wav"


def pack_key(job_or_set_id: str, pack: str = FIRST_PACK) -> str:
    return f"{job_or_set_id}/{pack}.pack"


def made_files_prefix(job_id: str) -> str:
    return f"{job_id}/files"


def is_of_whole_job(name: str) -> bool:
    return "/" not in name


def file_key(job: Job, name: str, assignment_revision: int = 0) -> str:
    """A table's key changes with whatever the table shows, so an outdated one is never served."""
    if is_of_whole_job(name):
        return f"{made_files_prefix(job.id)}/tables/{name}/{job.revision}-{assignment_revision}"
    return lasting_file_key(job.id, name)


def lasting_file_key(job_id: str, name: str) -> str:
    """Of a row's file or a take's."""
    return f"{made_files_prefix(job_id)}/{name}"
