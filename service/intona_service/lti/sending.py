"""Whether each learner's grade has reached the LMS."""

from flask import Response

from intona_service.access import owned_assignment
from intona_service.assignment_forms import SendAgainForm
from intona_service.assignment_schemas import SendingPageSchema
from intona_service.context import backend
from intona_service.forms import ResultsQuery
from intona_service.paging import counted_page
from intona_service.routing import Form, Routes
from intona_shared.lti.records import Cause
from intona_shared.presentation import timestamp
from intona_shared.store import lti_courses
from intona_shared.store.lti_grades import sending_states

routes = Routes("LMS", "The grades of an assignment that an LMS launches go back to it by themselves.")


@routes.endpoint_at(
    "GET", "/v1/assignments/<assignment_id>/lms", {200: SendingPageSchema}, query=ResultsQuery
)
def read_sending(query: Form, assignment_id: str) -> Response:
    """Page through the learners who came from the LMS, and see whether it has their grades"""
    database, assignment = backend().database, owned_assignment(assignment_id)
    states = sending_states(database, assignment.id)[query["cursor"] :]
    return counted_page(
        [vars(each) | {"sent_at": timestamp(each.sent_at)} for each in states],
        query,
        roster_error=lti_courses.roster_error(database, assignment.id),
    )


@routes.endpoint_at("POST", "/v1/assignments/<assignment_id>/lms/send", {204: None}, json=SendAgainForm)
def send_again(form: Form, assignment_id: str) -> Response:
    """Send one learner's grade to the LMS again, or everyone's

    A learner who has handed in nothing, or whose grade is null, is still not sent.
    """
    cause = Cause.SEND_LOWER if form.get("lowered", "learner" in form) else Cause.SEND_AGAIN
    lti_courses.send_again(backend().database, owned_assignment(assignment_id).id, form.get("learner"), cause)
    return Response(status=204)
