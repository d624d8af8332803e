"""The gradebook of an assignment or of a batch, and the teacher's say in it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import msgspec
import orjson
from flask import Response

from intona.gradebook import LearnerGrade, Override
from intona.results import Profile
from intona_service.access import learner_filter, owned_assignment, owned_job
from intona_service.assignment_forms import GradebookQuery, OverrideForm, SentenceOverrideForm
from intona_service.assignment_schemas import GradebookPageSchema, JobGradebookPageSchema, LearnerGradeSchema
from intona_service.context import backend
from intona_service.forms import ResultsQuery
from intona_service.paging import counted_page
from intona_service.responses import json_response
from intona_service.routing import Form, Routes
from intona_shared.errors import Problem, no_such
from intona_shared.records import Assignment, Job
from intona_shared.store import gradebooks
from intona_shared.store.attempts import list_attempts

routes = Routes(
    "Gradebook", "Each learner's grade, the attempts that it counts, and the teacher's overrides."
)

Book = Assignment | Job


@routes.endpoint_at(
    "GET",
    "/v1/assignments/<assignment_id>/gradebook",
    {200: GradebookPageSchema},
    query=GradebookQuery,
    admits_learners=True,
)
def read_assignment_gradebook(query: Form, assignment_id: str) -> Response:
    """Page through an assignment's learners and their grades

    By name. A learner's token sees only that learner.
    """
    found = gradebooks.read_grade_documents(
        backend().database,
        owned_assignment(assignment_id).id,
        start=query["cursor"],
        limit=query["limit"] + 1,
        learner=learner_filter(query.get("learner")),
    )
    return counted_page([orjson.Fragment(document) for document in found], query)


@routes.endpoint_at("GET", "/v1/jobs/<job_id>/gradebook", {200: JobGradebookPageSchema}, query=ResultsQuery)
def read_job_gradebook(query: Form, job_id: str) -> Response:
    """Page through a job's learners and their grades

    By name. A job that was sent to an assignment shows its learners' grades in that assignment.
    """
    gradebook = gradebooks.job_gradebook(backend().database, owned_job(job_id))
    return counted_page(gradebook.learners[query["cursor"] :], query, sentences=gradebook.sentences)


def _job_book(job_id: str) -> Book:
    job = owned_job(job_id)
    if job.profile != Profile.SPEECH:
        raise Problem(409, "no_grades", "The classic profile gives no scores, and so no grades.")
    return owned_assignment(job.assignment) if job.assignment else job


class _Entry:
    """One learner in a gradebook. A job's grades come from its rows, which are read once."""

    def __init__(self, book: Book, learner: str) -> None:
        self.database, self.book, self.learner = backend().database, book, learner
        self.rows = gradebooks.graded_rows(self.database, book) if isinstance(book, Job) else {}

    def grade(self) -> LearnerGrade:
        found: Sequence[LearnerGrade]
        if isinstance(self.book, Assignment):
            found = gradebooks.read_grades(self.database, self.book.id, learner=self.learner)
        else:
            found = gradebooks.job_gradebook(self.database, self.book, self.rows, only=self.learner).learners
        if not found:
            raise no_such("learner in this gradebook")
        return found[0]

    def flagged(self, sent_no: str) -> set[str]:
        """The ids of the flagged attempts at the sentence."""
        if isinstance(self.book, Assignment):
            found = list_attempts(self.database, [self.book.id], learner=self.learner, sent_no=sent_no)
            return {each.key.attempt_id for each in found if each.result.flags}
        whose = self.learner, sent_no
        return {str(at) for at, row in self.rows.items() if row.flags and (row.learner, row.sent_no) == whose}

    def override(self, sent_no: str | None, change: Callable[[Override], Override]) -> None:
        sentences = self.grade().sentences
        if sent_no is not None and sent_no not in (each.sent_no for each in sentences):
            raise no_such("sentence for this learner")
        gradebooks.change_override(self.database, self.book, self.learner, sent_no, change)


def _put(entry: _Entry, form: Form, sent_no: str | None) -> Response:
    accept = form.get("accept", True if sent_no is not None and form.keys() <= {"attempt"} else None)
    chosen = set() if accept is None or sent_no is None else entry.flagged(sent_no)
    if "attempt" in form:
        if form["attempt"] not in chosen:
            raise no_such("flagged attempt at this sentence")
        chosen = {form["attempt"]}

    def change(old: Override) -> Override:
        accepted = {*old.accepted} | chosen if accept else {*old.accepted} - chosen
        comment = form.get("comment", old.comment) or None
        return replace(
            old, grade=form.get("grade", old.grade), comment=comment, accepted=tuple(sorted(accepted))
        )

    entry.override(sent_no, change)
    return json_response(msgspec.to_builtins(entry.grade()))


def _add_routes(kind: str, find: Callable[[str], Book]) -> None:
    """An assignment and a job have the same routes under their own paths."""
    base, name = f"/v1/{kind}s/<{kind}_id>", f"{kind}_id"
    answers = {200: LearnerGradeSchema}

    def put_grade(form: Form, learner: str, **ids: str) -> Response:
        """Override a learner's grade, or comment on it

        Ours stays beside it, as `our_grade`.
        """
        return _put(_Entry(find(ids[name]), learner), form, None)

    def put_mark(form: Form, learner: str, sent_no: str, **ids: str) -> Response:
        """Override or comment on one sentence's score, or accept its flagged attempts"""
        return _put(_Entry(find(ids[name]), learner), form, sent_no)

    def undo(learner: str, sent_no: str | None = None, **ids: str) -> Response:
        """Undo an override, with its comment and any acceptance"""
        _Entry(find(ids[name]), learner).override(sent_no, lambda _: Override())
        return Response(status=204)

    whole = f"{base}/gradebook/<text:learner>"
    one = f"{whole}/<text:sent_no>"
    add = partial(routes.endpoint_at, problems=(409,))
    add("PUT", whole, answers, json=OverrideForm, name=f"override_{kind}_grade")(put_grade)
    add("PUT", one, answers, json=SentenceOverrideForm, name=f"override_{kind}_sentence")(put_mark)
    add("DELETE", whole, {204: None}, name=f"restore_{kind}_grade")(undo)
    add("DELETE", one, {204: None}, name=f"restore_{kind}_sentence")(undo)


_add_routes("assignment", owned_assignment)
_add_routes("job", _job_book)
