"""From a click in the LMS to the practice page, the gradebook or the choice of sentences."""

import time
from collections.abc import Mapping
from urllib.parse import urlencode, urlsplit

from flask import Blueprint, Response, request

from intona.gradebook import Learner
from intona_service.context import backend, base_url
from intona_service.lti.checking import LOGIN_SECONDS, checked_launch, cookie_for, new_state, nonce_for
from intona_service.lti.messages import Launch, Role
from intona_service.lti.roster import refresh_roster
from intona_service.lti.tool_pages import failure_page, message_page
from intona_service.presenting import practice_url
from intona_shared.errors import Problem
from intona_shared.lti.calls import require_own
from intona_shared.lti.records import Activity, Course, DeepLink, Member, Platform, Teacher, one_line
from intona_shared.outgoing import secure_origin
from intona_shared.records import is_id
from intona_shared.store import lti_courses
from intona_shared.store.assignments import create_token
from intona_shared.store.lti_platforms import list_platforms

VISIT_SECONDS = 12 * 3600
LARGEST_LAUNCH_BYTES = 256 << 10
LONGEST_COURSE_TITLE = 150
SHOWN_ID_DIGITS = 8
_PROBE = "probe"
_LOGIN_FIELDS = ("iss", "client_id", "login_hint", "lti_message_hint", "lti_deployment_id")

routes = Blueprint("lti_launching", __name__)
routes.register_error_handler(Exception, failure_page)


@routes.before_request
def _limit_body() -> None:
    request.max_content_length = LARGEST_LAUNCH_BYTES


def _go_to(url: str) -> Response:
    return Response(status=302, headers={"Location": url})


def _with_query(url: str, fields: Mapping[str, str]) -> str:
    return f"{url}{'&' if urlsplit(url).query else '?'}{urlencode(fields)}"


def _set_cookie(answer: Response, name: str, value: str, seconds: int) -> Response:
    """Partitioned, so that a frame keeps it even where third-party cookies are blocked."""
    options = {"secure": True, "httponly": True, "samesite": "None", "partitioned": True}
    answer.set_cookie(f"__Host-lti-{name}", value, seconds, **options)  # type: ignore[arg-type]
    if _is_plain_http():
        answer.set_cookie(f"lti-{name}", value, seconds, httponly=True)
    return answer


def _cookie(name: str) -> str:
    plain = request.cookies.get(f"lti-{name}", "") if _is_plain_http() else ""
    return request.cookies.get(f"__Host-lti-{name}", plain)


def _is_plain_http() -> bool:
    """In a trial on loopback, where not every browser keeps a secure cookie."""
    return base_url().startswith("http://")


@routes.route("/lti/login", methods=["GET", "POST"])
def log_in() -> Response:
    given = {name: request.values[name] for name in _LOGIN_FIELDS if request.values.get(name)}
    platform = _platform_of(given)
    if request.headers.get("Sec-Fetch-Dest") in ("iframe", "frame"):
        if secure_origin(framer := request.headers.get("Origin", "")):
            require_own(platform, framer)  # or the browser would refuse our page, and not say why
        if not _cookie(_PROBE):
            return _try_cookies(f"{base_url()}/lti/login?{urlencode(given)}")
    state = new_state(platform)
    fields = {name: given[name] for name in ("login_hint", "lti_message_hint") if name in given} | {
        "scope": "openid",
        "response_type": "id_token",
        "response_mode": "form_post",
        "prompt": "none",
        "client_id": platform.client_id,
        "redirect_uri": f"{base_url()}/lti/launch",
        "state": state,
        "nonce": nonce_for(state),
    }
    return _set_cookie(
        _go_to(_with_query(platform.auth_url, fields)), state, cookie_for(state), LOGIN_SECONDS
    )


def _try_cookies(login_url: str) -> Response:
    """Before the platform hears of the login, since Moodle would not answer it again in a new window."""
    if _PROBE not in request.args:
        return _set_cookie(_go_to(f"{login_url}&{_PROBE}=1"), _PROBE, "1", LOGIN_SECONDS)
    text = "This browser does not let Intona sign you in inside the course's page."
    return message_page("Open Intona in its own window", text, new_window=login_url)


def _platform_of(login: Mapping[str, str]) -> Platform:
    if "iss" not in login or "login_hint" not in login:
        detail = (
            "This address is for an LMS, which sends `iss` and `login_hint`. Open Intona from your course."
        )
        raise Problem(400, "invalid_login", detail)
    issuer, client = login["iss"], login.get("client_id")
    found = [
        each for each in list_platforms(backend().database, issuer=issuer) if client in (None, each.client_id)
    ]
    if len(found) > 1:
        found = [each for each in found if login.get("lti_deployment_id") in each.deployments]
    if len(found) != 1:
        detail = (
            f"No LMS is registered with the issuer “{one_line(issuer)}” and the client id "
            f"“{one_line(client) or ''}”. Intona's operator can compare them with `intona lti list`, or "
            "register the LMS with `intona lti invite`."
        )
        raise Problem(400, "unknown_platform", detail)
    return found[0]


@routes.post("/lti/launch")
def launch() -> Response:
    form, state = request.form, request.form.get("state", "")
    if "id_token" not in form:
        said = one_line(f"{form.get('error', '')} {form.get('error_description', '')}")
        detail = (
            f"The LMS did not sign you in. It said “{said}”. Open the activity from your course again."
            if said
            else "The LMS sent no `id_token`. Check that the tool is set up there as LTI 1.3, not 1.1."
        )
        raise Problem(400, "no_launch", detail)
    platform, message = checked_launch(state, _cookie(state), form["id_token"])
    if message.role is None:
        raise Problem(403, "no_role", "Only this course's learners and teachers can open this activity.")
    opened = _open_activity if message.kind == "LtiResourceLinkRequest" else _open_choice
    return _set_cookie(_go_to(opened(platform, message)), state, "", 0)


def _course(platform: Platform, message: Launch) -> Course:
    """An activity that is in no course is one by itself."""
    if (place := message.context or message.activity) is None:
        raise Problem(400, "no_course", "The LMS named no course. Add the activity inside a course.")
    course_id = platform.course_id(
        message.deployment, place.id if message.context else f"activity {place.id}"
    )
    name = f"{one_line(place.title, LONGEST_COURSE_TITLE) or 'Course'} ({course_id[:SHOWN_ID_DIGITS]})"
    return lti_courses.open_course(backend().database, Course(course_id, platform.id, platform.owner, name))


def _teacher_token(teacher: Teacher) -> str:
    return lti_courses.create_teacher_token(backend().database, teacher, time.time() + VISIT_SECONDS)


def _open_choice(platform: Platform, message: Launch) -> str:
    if message.role != Role.TEACHER:
        raise Problem(403, "no_role", "Only this course's teachers can add an activity.")
    if (asked := message.deep_linking) is None:
        raise Problem(400, "invalid_launch", "The LMS asked for content without `deep_linking_settings`.")
    require_own(platform, asked.deep_link_return_url)
    deep_link = DeepLink(message.deployment, asked.deep_link_return_url, asked.data)
    return f"{base_url()}/lti/choose#token={_teacher_token(Teacher(_course(platform, message), deep_link))}"


def _open_activity(platform: Platform, message: Launch) -> str:
    if message.activity is None:
        raise Problem(400, "invalid_launch", "The LMS opened an activity without its `resource_link`.")
    database, course, named = backend().database, _course(platform, message), message.assignment
    assignment_id = lti_courses.assignment_in_course(database, course, named) if is_id(named) else None
    if assignment_id is None:
        cause = (
            "This activity's assignment is not in Intona." if named else "This activity has no sentences yet."
        )
        remedy = (
            "A teacher can edit the activity and pick them: “Select content” in Moodle, “Find” in Canvas."
        )
        raise Problem(404, "no_assignment", f"{cause} {remedy}")
    line_item = (message.grades.lineitem or None) if message.grades else None
    activity = Activity(
        course.id, message.activity.id, assignment_id, one_line(message.activity.title), line_item
    )
    if message.role == Role.TEACHER:
        lti_courses.open_activity(database, activity, [])
        refresh_roster(platform, activity, message.roster.context_memberships_url if message.roster else None)
        return f"{base_url()}/teach#assignment={assignment_id}&token={_teacher_token(Teacher(course, None))}"
    member = Member(platform.learner_id(message.sub), message.sub, message.full_name)
    lti_courses.open_activity(database, activity, [member])
    token = create_token(database, assignment_id, Learner(member.learner), time.time() + VISIT_SECONDS)
    return practice_url(assignment_id, token)
