"""The LMS's grade sheet of an assignment or a batch, and whom its `grades` file leaves out."""

from collections.abc import Callable

from flask import Response

from intona.export.grade_files import make_grade_file
from intona_service.access import owned_assignment, owned_job
from intona_service.assignment_forms import WorksheetForm
from intona_service.contents import checked_worksheet
from intona_service.context import backend
from intona_service.responses import json_response
from intona_service.routing import Form, Routes
from intona_service.schemas import GradeFileSchema
from intona_service.uploads import Body
from intona_shared.records import Assignment, Job, job_title
from intona_shared.store import gradebooks
from intona_shared.store.assignments import find_assignment
from intona_shared.store.worksheets import find_worksheet

routes = Routes(
    "Worksheets", "Moodle's grading worksheet or Canvas's export, for the `grades` link to fill in."
)


def _title(book: Assignment | Job) -> str | None:
    if isinstance(book, Assignment):
        return book.title
    assignment = find_assignment(backend().database, book.assignment) if book.assignment else None
    return job_title(book.name, assignment)


def _outcome(book: Assignment | Job) -> Response:
    database = backend().database
    if isinstance(book, Assignment):
        gradebook = gradebooks.assignment_gradebook(database, book.id, book.reference_set)
        worksheet, lms = find_worksheet(database, book.id), None
    else:
        gradebook = gradebooks.job_gradebook(database, book)
        worksheet, lms = find_worksheet(database, book.id, book.assignment), book.lms
    made = make_grade_file(gradebook, worksheet, lms=lms, title=_title(book))
    return json_response({"has_worksheet": bool(worksheet), "filled": made.filled, "skipped": made.skipped})


def _add_routes(kind: str, find: Callable[[str], Assignment | Job]) -> None:
    """An assignment and a job have the same routes under their own paths."""
    path, name = f"/v1/{kind}s/<{kind}_id>/worksheet", f"{kind}_id"

    @routes.endpoint_at("GET", path, {200: GradeFileSchema}, name=f"read_{kind}_worksheet")
    def read(**ids: str) -> Response:
        """Read how many grades the `grades` file gives, and whom it leaves out and why"""
        return _outcome(find(ids[name]))

    @routes.endpoint_at("PUT", path, {200: GradeFileSchema}, form=WorksheetForm, name=f"put_{kind}_worksheet")
    def put(form: Form, _: Body, **ids: str) -> Response:
        """Give the LMS's own grade sheet, which the `grades` link then fills in"""
        book = find(ids[name])
        gradebooks.put_worksheet(backend().database, book, checked_worksheet(form["worksheet"], _title(book)))
        return _outcome(book)

    @routes.endpoint_at("DELETE", path, {204: None}, name=f"delete_{kind}_worksheet")
    def delete(**ids: str) -> Response:
        """Remove the LMS's grade sheet"""
        gradebooks.put_worksheet(backend().database, find(ids[name]), None)
        return Response(status=204)


_add_routes("assignment", owned_assignment)
_add_routes("job", owned_job)
