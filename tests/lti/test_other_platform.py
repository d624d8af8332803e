"""The whole path against lti1p3platform, whose reading of LTI is not ours."""

from urllib.parse import parse_qsl, urlsplit

import flask
import requests
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat
from lti1p3platform.ltiplatform import LTI1P3PlatformConfAbstract
from lti1p3platform.membership import Context
from lti1p3platform.message_launch import LTIAdvantageMessageLaunchAbstract
from lti1p3platform.oidc_login import OIDCLoginAbstract
from lti1p3platform.registration import Registration
from lti1p3platform.request import Request
from lti1p3platform.score import UpdateScoreStatus
from lti1p3platform.service_connector import AssignmentsGradesService, NamesRoleProvisioningService

from tests.classes import REFERENCES
from tests.lti.course import gradebook, practise, register, settled
from tests.lti.lms import ROLE, fragment, key_named, serving
from tests.processes import Api, wait_for


def concrete(abstract, **methods):
    """Its other abstract methods are for services that Intona does not call."""
    return type(abstract.__name__, (abstract,), dict.fromkeys(abstract.__abstractmethods__) | methods)


class Given(Request):
    def build_metadata(self, request):
        return request


class Platform(LTI1P3PlatformConfAbstract):
    client_id = "their-client"

    def init_platform_config(self):
        self.scores, self.app = {}, flask.Flask("platform")
        self.app.get("/certs", endpoint="certs")(self.get_jwks)
        self.app.post("/token", endpoint="token")(lambda: self.get_access_token(flask.request.form))
        self.app.post("/items/<item>/scores")(self.take_score)
        self.app.get("/roster")(self.list_members)

    def get_registration_by_params(self):
        key, theirs = key_named("theirs"), Registration()
        theirs.set_iss(self.url).set_client_id(self.client_id).set_deployment_id("1")
        theirs.set_oidc_login_url(f"{self.tool_url}/lti/login").set_tool_key_set_url(
            f"{self.tool_url}/lti/jwks"
        )
        theirs.set_launch_url(f"{self.tool_url}/lti/launch").set_deeplink_launch_url(
            f"{self.tool_url}/lti/launch"
        )
        private = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        public = key.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)
        return theirs.set_platform_private_key(private.decode()).set_platform_public_key(public.decode())

    def incoming(self):
        sent = flask.request
        return Given(
            {
                "method": sent.method,
                "headers": sent.headers,
                "get_data": {},
                "json": sent.get_json(silent=True),
            }
        )

    def take_score(self, item):
        def update_score(_, item, score):
            self.scores[item, score["userId"]] = score["scoreGiven"]
            return UpdateScoreStatus.SUCCESS

        service = concrete(AssignmentsGradesService, update_score=update_score)
        return "", service(self.incoming(), self, f"{self.url}/items").handle_update_score(item).code

    def list_members(self):
        members = [{"user_id": user, "roles": [f"{ROLE}Learner"]} for user in ("ana", "ben")]
        service = concrete(
            NamesRoleProvisioningService,
            get_member_data_page=lambda _: {"content": members, "has_next": False},
            get_context_by_id=lambda _: Context(id="c", label="C", title="C"),
        )
        return service(self.incoming(), self, f"{self.url}/roster").handle_get_members().result

    def enter(self, user, role, item=None):
        login = concrete(OIDCLoginAbstract, get_lti_message_hint=lambda _: "hint")(None, self)
        browser = requests.Session()
        asked = browser.get(login.prepare_preflight_url(user), allow_redirects=False).headers["Location"]
        launcher = concrete(LTIAdvantageMessageLaunchAbstract, render_launch_form=lambda _, fields: fields)
        launch = launcher(Given({"get_data": dict(parse_qsl(urlsplit(asked).query))}), self)
        launch.set_user_data(user, [ROLE + role], full_name=user.title())
        launch.set_launch_context_claim("c", context_title="Phonetics")
        if item:
            launch.set_resource_link_claim("link")
            launch.set_custom_parameters_claim(item["custom"])
            launch.set_ags(f"{self.url}/items", f"{self.url}/items/1").set_nrps(f"{self.url}/roster")
        else:
            launch.set_dl(f"{self.url}/back")
        form = launch.lti_launch()
        given = fragment(browser.post(form.pop("launch_url"), form, allow_redirects=False))
        client = Api(self.tool_url, given["token"])
        client.assignment, client.path = given.get("assignment"), f"/v1/assignments/{given.get('assignment')}"
        return client


def test_deep_link_launch_roster_and_grade(api, service):
    platform = Platform()
    platform.tool_url = api.url
    with serving(platform.app) as platform.url:
        register(platform, api.owner, data=service.data)
        choosing = platform.enter("tina", "Instructor")
        fields = {
            "title": "Week 1",
            "reference_set": choosing.submit("/lti/sets", references=REFERENCES)["id"],
        }
        made = choosing.call("POST", "/v1/assignments", json=fields).json()
        answer = choosing.call("POST", f"/lti/deep-links/{made['id']}").json()
        (item,) = platform.validate_deeplinking_resp({"JWT": answer["jwt"]})
        teacher = platform.enter("tina", "Instructor", item)
        wait_for(lambda: list(gradebook(teacher)) == ["ana", "ben"])
        practise(platform.enter("ana", "Learner", item))
        sent = settled(teacher, "ana")["sent_grade"]
        assert platform.scores == {("1", "ana"): sent}
