"""The page on which a teacher picks or records an activity's sentences, and what it calls."""

import secrets

from flask import Blueprint, Response

from intona_service.access import authenticate, caller, owned_assignment
from intona_service.context import backend, base_url
from intona_service.lti.messages import CLAIM, DEEP_LINK_CLAIM, VERSION
from intona_service.lti.tool_pages import PAGE
from intona_service.responses import json_response
from intona_service.routes.pages import lms_origins, page_policy, send_page
from intona_service.routes.reference_sets import create_reference_set
from intona_shared.errors import Problem, no_such
from intona_shared.lti.calls import HIGHEST_GRADE
from intona_shared.lti.records import Course, DeepLink
from intona_shared.lti.signing import sign
from intona_shared.store.lti_courses import course_sets, give_set
from intona_shared.store.lti_platforms import find_platform

routes = Blueprint("lti_deep_linking", __name__)


def _asked() -> tuple[Course, DeepLink]:
    authenticate(admits_learners=False)
    teacher = caller().teacher
    if teacher is None or teacher.deep_link is None:
        raise Problem(403, "forbidden", "This is for a teacher who is adding an activity in an LMS.")
    return teacher.course, teacher.deep_link


@routes.get("/lti/choose")
def show_choice() -> Response:
    origins = lms_origins()
    return send_page(PAGE, "choose.html", page_policy(ancestors=origins, form_targets=origins))


@routes.get("/lti/choices")
def read_choices() -> Response:
    course, _ = _asked()
    sets = [{"id": each.id, "name": each.name} for each in course_sets(backend().database, course.id)]
    return json_response({"sets": sets, "max_audio_seconds": backend().settings.limits.max_audio_seconds})


@routes.post("/lti/sets")
def record_set() -> Response:
    """As `POST /v1/reference-sets`, for the course."""
    course, _ = _asked()
    answer = create_reference_set()
    give_set(backend().database, course.id, answer.get_json()["id"])
    return answer


@routes.post("/lti/deep-links/<assignment_id>")
def answer_deep_link(assignment_id: str) -> Response:
    """What the page posts to the LMS, and where, to make the assignment an activity with a grade."""
    (course, asked), assignment = _asked(), owned_assignment(assignment_id)
    if (platform := find_platform(backend().database, course.platform_id)) is None:
        raise no_such("platform")
    item = {
        "type": "ltiResourceLink",
        "title": assignment.title,
        "url": f"{base_url()}/lti/launch",
        "custom": {"assignment": assignment.id},
        "lineItem": {"scoreMaximum": HIGHEST_GRADE, "label": assignment.title, "resourceId": assignment.id},
    }
    claims = {
        "iss": platform.client_id,
        "aud": platform.issuer,
        "nonce": secrets.token_hex(16),
        f"{CLAIM}message_type": "LtiDeepLinkingResponse",
        f"{CLAIM}version": VERSION,
        f"{CLAIM}deployment_id": asked.deployment,
        f"{DEEP_LINK_CLAIM}content_items": [item],
        **({} if asked.data is None else {f"{DEEP_LINK_CLAIM}data": asked.data}),
    }
    return json_response({"url": asked.return_url, "jwt": sign(backend().database, claims)})
