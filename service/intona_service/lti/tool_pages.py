"""The pages that tell a person what became of a launch or a registration."""

import logging
from pathlib import Path

from flask import Blueprint, Response, render_template, send_from_directory

from intona_service.responses import problem_response
from intona_service.routes.pages import page_policy
from intona_shared.errors import Problem
from intona_shared.logs import log_context
from intona_shared.lti.calls import PlatformError

PAGE = Path(__file__).with_name("page")

static = Blueprint("lti_pages", __name__, template_folder="templates")
log = logging.getLogger(__name__)


@static.get("/lti/page/<name>")
def read_page_file(name: str) -> Response:
    return send_from_directory(PAGE, name)


def message_page(title: str, text: str, status: int = 200, **more: object) -> Response:
    """Any site may frame it, or an LMS that is not yet registered could not show why. It holds no secret."""
    page = render_template("message.html", title=title, parts=text.split("`"), **more)
    return Response(page, status, {"Content-Security-Policy": page_policy(ancestors=["*"])})


def failure_page(error: Exception) -> Response:
    """Any error of a route that a browser opens."""
    if isinstance(error, PlatformError):
        error = Problem(502 if error.may_pass else 400, "platform_failed", str(error))
    problem = problem_response(error).get_json()
    log.info("An LTI request failed", extra={"fields": {"code": problem["code"]}})
    reference = f"{problem['code']}, request {log_context.get()['request_id']}"
    return message_page("Intona could not go on", problem["detail"], problem["status"], reference=reference)
