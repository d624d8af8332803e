"""Sets, assignments and attempts as clients see them."""

from collections.abc import Sequence
from typing import Any

from intona_service.access import caller
from intona_service.context import backend, base_url, linker
from intona_shared.files import ASSIGNMENT_FILES, take_file
from intona_shared.presentation import present_row, timestamp
from intona_shared.records import Assignment, Job, StoredAttempt, StoredRow
from intona_shared.store.gradebooks import accepted_attempts
from intona_shared.store.jobs import find_jobs
from intona_shared.store.lti_courses import course_of
from intona_shared.store.reference_sets import read_set_takes


def present_references(set_id: str) -> dict[str, dict[str, Any]]:
    """By label."""
    by_label: dict[str, dict[str, Any]] = {}
    links = linker(steady=True)
    for take in read_set_takes(backend().database, set_id):
        entry = by_label.setdefault(
            take.label, {"label": take.label, "sentence": take.sentence, "files": [], "audio": []}
        )
        entry["files"].append(take.name)
        entry["audio"] += links.sign(set_id, {"audio": take_file(take.position)}).values()
    return by_label


def assignment_summary(assignment: Assignment) -> dict[str, Any]:
    plain = (
        "id",
        "title",
        "reference_set",
        "sentences",
        "course",
        "missing",
        "max_attempts",
        "feedback_language",
    )
    times = {"due_at": timestamp(assignment.due_at), "created_at": timestamp(assignment.created_at)}
    return {name: getattr(assignment, name) for name in plain} | times


def present_assignment(assignment: Assignment) -> dict[str, Any]:
    known, settings, learner = (
        present_references(assignment.reference_set),
        backend().settings,
        caller().learner,
    )
    return assignment_summary(assignment) | {
        "references": [
            {field: known[label][field] for field in ("label", "sentence", "audio")}
            for label in assignment.sentences
            if label in known
        ],
        "audio_days": settings.retention_days,
        "max_audio_seconds": settings.limits.max_audio_seconds,
        "learner": learner,
        "lms": course_of(backend().database, assignment.id) is not None,
        "links": {} if learner else linker(steady=True).sign(assignment.id, ASSIGNMENT_FILES),
    }


def practice_url(assignment_id: str, token: str) -> str:
    """After the #, the token reaches no server's log."""
    return f"{base_url()}/practice#assignment={assignment_id}&token={token}"


def present_attempts(attempts: Sequence[StoredAttempt]) -> list[dict[str, Any]]:
    jobs: dict[str, Job] = find_jobs(backend().database, {each.key.job_id for each in attempts})
    links = linker()
    flagged = (each for each in attempts if each.result.flags)
    accepted = accepted_attempts(
        backend().database, {each.assignment_id or each.key.job_id for each in flagged}
    )

    def present(attempt: StoredAttempt) -> dict[str, Any]:
        job = jobs.get(attempt.key.job_id)
        return present_row(job, StoredRow(attempt.key.position, attempt.result), links) | {
            "id": attempt.key.attempt_id,
            "job": attempt.key.job_id,
            "assignment": attempt.assignment_id,
            "accepted": (attempt.key, attempt.result.learner) in accepted,
            "created_at": timestamp(attempt.created_at),
            "audio_expires_at": timestamp(job.expires_at) if job else None,
            # The other columns of a teacher's sheet may be the teacher's own notes.
            **({"extra": {}} if caller().learner else {}),
        }

    return list(map(present, attempts))


def for_caller(job: dict[str, Any]) -> dict[str, Any]:
    """A job, without what is the owner's alone if a token is reading it."""
    if caller().is_owner:
        return job
    links = {name: job["links"][name] for name in ("self", "results")}
    return job | {"name": None, "metadata": {}, "webhook": None, "links": links}
