"""`intona lti`, dynamic registration, and our keys."""

import jwt
import pytest
import requests

from intona_shared.outgoing import secure_origin
from tests.lti.course import gradebook, override, settled
from tests.lti.lms import CLAIM, TEACHER, TOOL
from tests.processes import run_command


@pytest.fixture
def lti(service, api):
    def run(*arguments, fails=False):
        done = run_command("lti", *arguments, "--data", service.data, url=api.url)
        assert bool(done.returncode) == fails and "Traceback" not in done.stderr, done.stderr
        return (done.stderr if fails else done.stdout).strip()

    return run


def accept(invitation, lms, token="may-register", **options):
    query = {"openid_configuration": f"{lms.url}/configuration", "registration_token": token}
    return requests.get(invitation, query, **options)


def test_an_invitation_registers_once_and_outlasts_a_failure(api, lti, new_lms, week):
    lms, invitation = new_lms(registered=False), lti("invite", "--owner", api.owner)
    assert "Manage tools" in requests.get(invitation).text
    assert "401" in accept(invitation, lms, token="wrong").text
    lms.claimed_issuer = "https://another.example"
    assert "another issuer" in accept(invitation, lms).text and lms.registration is None
    lms.claimed_issuer = None
    assert accept(f"{invitation}x", lms).status_code == 403 and lms.registration is None
    assert [accept(invitation, lms).status_code for _ in range(2)] == [200, 403]
    assert lms.registration["redirect_uris"] == [f"{api.url}/lti/launch"]
    assert lms.enter("3", week.id).assignment == week.id
    assert accept(lti("invite", "--owner", "usurper"), lms).status_code == 409
    assert accept(lti("invite", "--owner", api.owner), lms).ok  # Moodle's “Update”


def test_canvas_gets_its_placements_and_its_schools_address(api, lti, new_lms, week):
    lms, school = new_lms(registered=False), new_lms(registered=False)
    lms.is_canvas = True
    assert accept(lti("invite", "--owner", api.owner), lms, headers={"Referer": f"{school.url}/keys"}).ok
    assert "assignment_selection" in lms.registration[TOOL]["messages"][0]["placements"]
    assert school.url in lti("list")
    launches = [lms.claims("3", week.id) | {f"{CLAIM}deployment_id": each} for each in ("5:a", "6:b", "5:a")]
    assert [lms.launch(each).status_code for each in launches] == [302, 400, 302]
    by_hand = requests.get(f"{api.url}/lti/canvas.json").json()
    assert by_hand["scopes"] == lms.registration["scope"].split()
    assert requests.get(by_hand["public_jwk_url"]).json()["keys"]


def test_a_platform_is_added_removed_and_finds_its_courses_again(api, lti, new_lms, week):
    lms = new_lms(registered=False)
    add = [
        "add",
        "--issuer",
        lms.url,
        "--client-id",
        lms.client_id,
        "--deployment-id",
        "1",
        "--owner",
        api.owner,
    ]
    add += ["--auth-url", f"{lms.url}/auth", "--jwks-url", f"{lms.url}/certs", "--token-url"]
    assert "https://" in lti(*add, "http://lms.example/token", fails=True)
    platform = lti(*add, f"{lms.url}/token")
    visitors = [lms.enter(user, week.id) for user in ("3", TEACHER)]
    assert f"{platform}  {lms.url}" in lti("list")
    lti("remove", platform)
    assert [each.get(week.path).status_code for each in visitors] == [401, 401]
    assert requests.get(f"{api.url}/lti/login", {"iss": lms.url, "login_hint": "1"}).status_code == 400
    assert "no such platform" in lti("remove", platform, fails=True)
    lti(*add, f"{lms.url}/token")
    assert list(gradebook(lms.enter(TEACHER, week.id))) == ["3"]


def test_a_rotated_key_signs_at_once_and_the_old_one_is_still_published(lti, lms, week):
    lms.enter("3", week.id)

    def signed():
        return lms.enter(TEACHER).call("POST", f"/lti/deep-links/{week.id}").json()["jwt"]

    old = signed()
    lti("rotate-key")
    tokens = [old, signed()]
    assert len({jwt.get_unverified_header(each)["kid"] for each in tokens}) == 2
    assert all(lms.from_tool(each, lms.url) for each in tokens)
    assert all("d" not in key for key in requests.get(f"{lms.tool_url}/lti/jwks").json()["keys"])
    override(teacher := lms.enter(TEACHER, week.id), "3", grade=9)
    settled(teacher, "3")


@pytest.mark.parametrize(
    ("url", "origin"),
    [
        ("HTTPS://LMS.example:443/a?b", "https://lms.example"),
        ("https://lms.example@other.example:8443/", "https://other.example:8443"),
        ("http://localhost:8000", "http://localhost:8000"),
        ("http://[::1]/", "http://[::1]"),
        ("http://lms.example", None),
        ("http://192.0.2.1", None),
        ("https://lms.example\\@other.example", None),
        ("https://a.example;script-src", None),
        ("https://lms.example:port", None),
        ("javascript:alert(1)", None),
        ("null", None),
    ],
)
def test_an_origin_is_secure_and_fit_for_a_header(url, origin):
    assert secure_origin(url) == origin
