"""Which launches are accepted, and what a refusal says."""

import time
from concurrent.futures import ThreadPoolExecutor

import jwt
import pytest
import requests

from tests.lti.lms import CLAIM, DEEP, ROLE, TEACHER, key_named
from tests.processes import intona, wait_for

PERSON = "http://purl.imsglobal.org/vocab/lis/v2/institution/person#"


def refusal(answer):
    assert answer.status_code in (400, 403, 404) and answer.headers["Content-Type"].startswith("text/html")
    assert "token=" not in answer.text
    return answer.text


def test_a_learner_gets_the_practice_page_and_a_teacher_the_gradebook(lms, week):
    for user, page in (("3", "practice"), (TEACHER, "teach")):
        went_to = lms.launch(lms.claims(user, week.id)).headers["Location"]
        assert went_to.startswith(f"{lms.tool_url}/{page}#assignment={week.id}&token=")
    assert [each["name"] for each in week.gradebook().values()] == ["User 3"]
    assert week.read()["lms"] and week.read()["course"].startswith("English (")


def test_each_wrong_claim_is_refused_with_its_cause(lms, week):
    now = int(time.time())
    faults = [
        ({"iss": "https://other.example"}, "issuer"),
        ({"aud": "other"}, "client id"),
        ({"aud": [lms.client_id, "other"]}, "client id"),
        ({"azp": "other"}, "client id"),
        ({"exp": now - 120}, "expired"),
        ({"iat": now + 120}, "clocks"),
        ({"exp": None}, "exp"),
        ({"sub": ""}, "sub"),
        ({"nonce": "another"}, "another login"),
        ({f"{CLAIM}deployment_id": "9"}, f"intona lti allow {lms.platform.id} --deployment-id 9"),
        ({f"{CLAIM}version": "1.1"}, "version"),
        ({f"{CLAIM}message_type": "LtiSubmissionReviewRequest"}, "message_type"),
        ({f"{CLAIM}resource_link": None}, "resource_link"),
        ({f"{CLAIM}roles": "Learner"}, "roles"),
        ({f"{CLAIM}roles": [f"{ROLE}Mentor", f"{PERSON}Administrator"]}, "learners and teachers"),
        ({f"{CLAIM}custom": []}, "no sentences yet"),
        ({f"{CLAIM}custom": {"assignment": "0" * 32}}, "not in Intona"),
    ]
    for changes, cause in faults:
        assert cause in refusal(lms.launch(lms.claims("3", week.id) | changes)), changes
    assert week.gradebook() == {}
    for changes in ({"iat": now + 20}, {"aud": [lms.client_id, "other"], "azp": lms.client_id}):
        assert lms.launch(lms.claims("3", week.id) | changes).status_code == 302


def test_only_the_platforms_current_rsa_key_is_believed(lms, week):
    claims, named = lms.claims("3", week.id), {"kid": "first"}
    signers = [
        (lambda c: jwt.encode(c, key_named("other"), "RS256", named), "signature"),
        (lambda c: jwt.encode(c, key_named("other"), "RS256", {"kid": "other"}), "JWKS"),
        (lambda c: jwt.encode(c, "a shared secret of thirty-two bytes", "HS256", named), "RS256"),
        (lambda c: jwt.encode(c, None, "none", named), "RS256"),
        (lambda c: "not a token", "not valid"),
    ]
    for sign, cause in signers:
        assert cause in refusal(lms.launch(claims, sign))
    lms.key_name = "other"
    assert lms.launch(claims).status_code == 302


def test_a_launch_works_only_in_the_browser_that_logged_in(lms, week):
    url, launch = f"{lms.tool_url}/lti/launch", lms.launch_request(lms.claims("3", week.id))
    for cookies in ({}, lms.log_in()[1], dict.fromkeys(launch["cookies"], launch["data"]["state"])):
        assert "this browser" in refusal(requests.post(url, **launch | {"cookies": cookies}))
    assert requests.post(url, **launch).status_code == 302


def test_a_launch_works_once_across_processes(lms, week, service, tmp_path):
    with intona("api", tmp_path, data=service.data) as other, ThreadPoolExecutor(6) as pool:
        wait_for(other.api.is_ready)
        launch = lms.launch_request(lms.claims("3", week.id))
        answers = list(
            pool.map(
                lambda url: requests.post(f"{url}/lti/launch", **launch), [lms.tool_url, other.api.url] * 3
            )
        )
        assert sorted(each.status_code for each in answers) == [302] + [400] * 5
        assert len({requests.get(f"{url}/lti/jwks").text for url in (lms.tool_url, other.api.url)}) == 1


@pytest.mark.parametrize(
    ("roles", "page"),
    [
        ([f"{PERSON}Instructor", f"{PERSON}Administrator", f"{ROLE}Learner"], "/practice#"),
        ([f"{ROLE[:-1]}/Instructor#TeachingAssistant"], "/teach#"),
        ([f"{ROLE[:-1]}/Learner#Instructor"], "/practice#"),
        (["Learner"], "/practice#"),
    ],
)
def test_only_the_role_in_the_course_counts(lms, week, roles, page):
    assert page in lms.launch(lms.claims("3", week.id) | {f"{CLAIM}roles": roles}).headers["Location"]


def test_only_a_teacher_may_add_an_activity_and_only_for_the_platform(lms, new_lms):
    assert "teachers" in refusal(lms.launch(lms.claims("3")))
    elsewhere = {f"{DEEP}deep_linking_settings": {"deep_link_return_url": new_lms(registered=False).url}}
    assert "--origin" in refusal(lms.launch(lms.claims(TEACHER) | elsewhere))


def test_a_failed_login_says_what_to_do_and_keeps_text_as_text(api):
    page = refusal(requests.get(f"{api.url}/lti/login", {"iss": "<script>x</script>", "login_hint": "1"}))
    assert "intona lti invite" in page and "&lt;script&gt;" in page and "<script" not in page
    assert "login_hint" in refusal(requests.get(f"{api.url}/lti/login"))
    assert "login_required" in refusal(requests.post(f"{api.url}/lti/launch", {"error": "login_required"}))
    assert "not 1.1" in refusal(requests.post(f"{api.url}/lti/launch", {"lti_version": "LTI-1p0"}))


def test_only_registered_platforms_may_frame_the_pages(lms, new_lms):
    def ancestors(path):
        policy = requests.get(lms.tool_url + path).headers["Content-Security-Policy"]
        return policy.partition("frame-ancestors ")[2].partition(";")[0].split()

    assert ancestors("/") == ancestors("/docs") == ["'none'"]
    for path in ("/teach", "/practice", "/lti/choose"):
        assert lms.url in ancestors(path) and all(each.startswith("http") for each in ancestors(path))
    framed = {"Sec-Fetch-Dest": "iframe", "Origin": new_lms(registered=False).url}
    login = {"iss": lms.url, "client_id": lms.client_id, "login_hint": "1"}
    assert "--origin" in refusal(requests.post(f"{lms.tool_url}/lti/login", login, headers=framed))


def test_nothing_of_a_launch_is_logged(lms, service):
    teacher = lms.enter(TEACHER, changes={"name": "Tina Private"})
    assert not any(secret in service.output() for secret in ("SESSION", "Tina Private", teacher.key))
