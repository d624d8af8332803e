"""Jobs and rows as clients see them, in answers and in webhooks."""

from datetime import UTC, datetime
from typing import Any

import orjson

from intona.results import shown_fields
from intona_shared.backend import Backend
from intona_shared.files import job_files, row_files
from intona_shared.links import Linker
from intona_shared.records import SINGLE_ROW_KINDS, Job, StoredRow
from intona_shared.store.rows import read_rows


def timestamp(seconds: float | None) -> str | None:
    if seconds is None:
        return None
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def present_row(job: Job | None, row: StoredRow, linker: Linker) -> dict[str, Any]:
    """An assignment's attempt may have outlived its job, and then has no links."""
    links = linker.sign(job.id, row_files(job, row)) if job else {}
    return shown_fields(row.result) | {"position": row.position, "links": links}


def present_job(backend: Backend, job: Job, linker: Linker) -> dict[str, Any]:
    has_result = job.kind in SINGLE_ROW_KINDS and job.finished_at is not None
    result = read_rows(backend.database, job.id, 0, 1) if has_result else []
    webhook = {"status": job.webhook_state, "attempts": job.webhook_attempts, "error": job.webhook_error}
    url = f"{linker.base_url}/v1/jobs/{job.id}"
    return {
        "id": job.id,
        "kind": job.kind,
        "name": job.name,
        "status": job.status,
        "profile": job.profile,
        "algorithm_version": job.algorithm_version,
        "counts": {
            "total": job.total,
            "succeeded": job.succeeded,
            "failed": job.failed,
            "canceled": job.canceled,
        },
        "created_at": timestamp(job.created_at),
        "finished_at": timestamp(job.finished_at),
        "expires_at": timestamp(job.expires_at),
        "metadata": orjson.Fragment(job.metadata_json),
        "encoding": job.encoding,
        "lms": job.lms,
        "reference_set": job.reference_set,
        "unused": orjson.Fragment(job.unused_json),
        "assignment": job.assignment,
        "missing": None if job.assignment else job.missing,
        "webhook": webhook if job.webhook_url else None,
        "result": present_row(job, result[0], linker) if result else None,
        "links": {"self": url, "results": f"{url}/results", **linker.sign(job.id, job_files(job))},
    }
