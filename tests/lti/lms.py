"""A small LMS on loopback with Moodle's habits. It can also fail and hang."""

import secrets
import threading
import time
from contextlib import contextmanager
from datetime import datetime
from functools import cache
from html import escape
from urllib.parse import parse_qsl, urlsplit

import jwt
import requests
from cryptography.hazmat.primitives.asymmetric import rsa
from flask import Flask, Response, abort, request
from jwt.algorithms import RSAAlgorithm
from werkzeug.serving import make_server

from tests.processes import Api

CLAIM = "https://purl.imsglobal.org/spec/lti/claim/"
DEEP = "https://purl.imsglobal.org/spec/lti-dl/claim/"
GRADES = "https://purl.imsglobal.org/spec/lti-ags/claim/endpoint"
ROSTER = "https://purl.imsglobal.org/spec/lti-nrps/claim/namesroleservice"
TOOL = "https://purl.imsglobal.org/spec/lti-tool-configuration"
ROLE = "http://purl.imsglobal.org/vocab/lis/v2/membership#"
TEACHER = "7"


@cache
def key_named(name):
    return rsa.generate_private_key(65537, 2048)


@contextmanager
def serving(app):
    server = make_server("127.0.0.1", 0, app, threaded=True)
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.port}"
    finally:
        server.shutdown()


def fragment(answer):
    assert answer.status_code == 302, answer.text
    return dict(parse_qsl(urlsplit(answer.headers["Location"]).fragment))


def posting_page(url, fields):
    inputs = "".join(f'<input name="{name}" value="{escape(value)}">' for name, value in fields.items())
    return f'<form method="post" action="{url}">{inputs}</form><script>document.forms[0].submit()</script>'


class Lms:
    def __init__(self, tool_url):
        self.tool_url, self.client_id, self.key_name = tool_url, secrets.token_hex(6), "first"
        self.members, self.posts, self.grades, self.items = [], [], {}, []
        self.failures, self.tokens, self.stored_at, self.waiting = [], set(), {}, {}
        self.registration, self.is_canvas, self.claimed_issuer = None, False, None
        self.may_answer = threading.Event()
        self.may_answer.set()
        self.app = Flask("lms")
        for name in (
            "configuration",
            "register",
            "certs",
            "token",
            "roster",
            "course",
            "start",
            "auth",
            "back",
        ):
            self.app.add_url_rule(f"/{name}", view_func=getattr(self, f"_{name}"), methods=["GET", "POST"])
        self.app.post("/items/<item>/scores")(self._score)

    def claims(self, user, assignment=None, *, course="2", activity="1"):
        """Of an activity's launch or, with no assignment, of a request for one."""
        common = {
            "iss": self.url,
            "aud": self.client_id,
            "iat": int(time.time()),
            "exp": int(time.time()) + 60,
            "sub": user,
            "name": f"User {user}",
            f"{CLAIM}version": "1.3.0",
            f"{CLAIM}deployment_id": "1",
            f"{CLAIM}roles": [ROLE + ("Instructor" if user == TEACHER else "Learner")],
            f"{CLAIM}context": {"id": course, "title": "English"},
        }
        if assignment is None:
            settings = {"deep_link_return_url": f"{self.url}/back?sesskey=SESSION", "data": "theirs"}
            return common | {
                f"{CLAIM}message_type": "LtiDeepLinkingRequest",
                f"{DEEP}deep_linking_settings": settings,
            }
        return common | {
            f"{CLAIM}message_type": "LtiResourceLinkRequest",
            f"{CLAIM}resource_link": {"id": activity, "title": f"Activity {activity}"},
            f"{CLAIM}custom": {"assignment": assignment},
            GRADES: {"lineitem": f"{self.url}/items/{course}.{activity}?type_id=1"},
            ROSTER: {"context_memberships_url": f"{self.url}/roster"},
        }

    def signed(self, claims):
        return jwt.encode(claims, key_named(self.key_name), "RS256", headers={"kid": self.key_name})

    def log_in(self):
        """What the tool asks of the LMS, and the browser's cookies."""
        fields = {"iss": self.url, "client_id": self.client_id, "login_hint": "x", "lti_message_hint": "{}"}
        answer = requests.post(f"{self.tool_url}/lti/login", fields, allow_redirects=False)
        assert answer.status_code == 302, answer.text
        return dict(parse_qsl(urlsplit(answer.headers["Location"]).query)), answer.cookies.get_dict()

    def launch_request(self, claims, sign=None):
        asked, cookies = self.log_in()
        token = (sign or self.signed)({"nonce": asked["nonce"]} | claims)
        return {
            "data": {"state": asked["state"], "id_token": token},
            "cookies": cookies,
            "allow_redirects": False,
        }

    def launch(self, claims, sign=None):
        return requests.post(f"{self.tool_url}/lti/launch", **self.launch_request(claims, sign))

    def enter(self, user, assignment=None, changes=None, **where):
        """A client with the launch's token."""
        given = fragment(self.launch(self.claims(user, assignment, **where) | (changes or {})))
        client = Api(self.tool_url, given["token"])
        client.assignment, client.path = given.get("assignment"), f"/v1/assignments/{given.get('assignment')}"
        return client

    def grade(self, user, item="2.1"):
        return self.grades.get((item, user), {}).get("scoreGiven")

    def from_tool(self, token, audience):
        key = jwt.PyJWKSet.from_dict(requests.get(f"{self.tool_url}/lti/jwks").json())
        claims = jwt.decode(token, key[jwt.get_unverified_header(token)["kid"]], ["RS256"], audience=audience)
        assert claims["iss"] == self.client_id and claims["iat"] < time.time() - 5
        return claims

    def _configuration(self):
        product = {"product_family_code": "canvas" if self.is_canvas else "moodle"}
        return {
            "issuer": self.claimed_issuer or self.url,
            "authorization_endpoint": f"{self.url}/auth",
            "token_endpoint": f"{self.url}/token",
            "jwks_uri": f"{self.url}/certs",
            "registration_endpoint": f"{self.url}/register",
            "https://purl.imsglobal.org/spec/lti-platform-configuration": product,
        }

    def _register(self):
        if request.headers.get("Authorization") != "Bearer may-register":
            abort(401)
        self.registration = request.get_json()
        return {"client_id": self.client_id, TOOL: {} if self.is_canvas else {"deployment_id": "1"}}

    def _certs(self):
        public = RSAAlgorithm.to_jwk(key_named(self.key_name).public_key(), as_dict=True)
        return {"keys": [public | {"kid": self.key_name}]}

    def _token(self):
        self.from_tool(request.form["client_assertion"], f"{self.url}/token")
        self.tokens.add(token := secrets.token_hex(8))
        return f'{{"access_token": "{token}", "expires_in": 3600}}'  # labelled as HTML

    def _authorize(self):
        if request.headers.get("Authorization", "").removeprefix("Bearer ") not in self.tokens:
            abort(401)

    def _roster(self):
        self._authorize()
        self.may_answer.wait()
        start = int(request.args.get("from", 0))
        more = (
            {"Link": f'<{self.url}/roster?from={start + 2}>; rel="next"'} if self.members[start + 2 :] else {}
        )
        return {"members": self.members[start : start + 2]}, more

    def _score(self, item):
        self._authorize()
        self.posts.append(score := request.get_json(force=True))
        self.may_answer.wait()
        if self.failures:
            return Response(status=self.failures.pop(0))
        is_whole = request.mimetype == "application/vnd.ims.lis.v1.score+json" and "scoreMaximum" in score
        if not is_whole or score["userId"] == TEACHER or request.args.get("type_id") != "1":
            return Response(status="400 Incorrect score received")
        key = item, score["userId"]
        if int(datetime.fromisoformat(score["timestamp"]).timestamp()) <= self.stored_at.get(key, 0):
            return Response(status="409 Refusing score with an earlier timestamp")
        self.stored_at[key] = int(time.time())
        self.grades[key] = score if score["gradingProgress"] == "FullyGraded" else {}
        return Response(status=200)

    def course_page(self, claims, *, allow="microphone", login_query=""):
        """For a browser. Like Moodle's, its launch is answered only once."""
        self.waiting[hint := secrets.token_hex(4)] = claims
        self.allow, self.login_query = allow, login_query
        return f"{self.url}/course?hint={hint}"

    def _course(self):
        source = f"/start?hint={escape(request.args['hint'])}"
        return f'<iframe src="{source}" allow="{self.allow}" width=900 height=650></iframe>'

    def _start(self):
        fields = {"iss": self.url, "client_id": self.client_id, "login_hint": "x"}
        url = f"{self.tool_url}/lti/login?{self.login_query}"
        return posting_page(url, fields | {"lti_message_hint": request.args["hint"]})

    def _auth(self):
        claims = self.waiting.pop(request.args["lti_message_hint"]) | {"nonce": request.args["nonce"]}
        fields = {"state": request.args["state"], "id_token": self.signed(claims)}
        return posting_page(request.args["redirect_uri"], fields)

    def _back(self):
        claims = self.from_tool(request.form["JWT"], self.url)
        assert (claims[f"{DEEP}data"], claims[f"{CLAIM}deployment_id"]) == ("theirs", "1")
        self.items += claims[f"{DEEP}content_items"]
        return "Added"


@contextmanager
def running_lms(tool_url):
    lms = Lms(tool_url)
    with serving(lms.app) as lms.url:
        try:
            yield lms
        finally:
            lms.may_answer.set()
