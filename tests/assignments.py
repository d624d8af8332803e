"""An assignment on the example class, and short ways to use it."""

import csv
import io
from urllib.parse import quote

import requests

from tests.classes import REFERENCES
from tests.processes import EXAMPLES, Api


def recording(speaker, sentence):
    return EXAMPLES / f"Students_wav/S0{speaker}_Sent0{sentence}.wav"


def table(link):
    return list(csv.DictReader(io.StringIO(requests.get(link).content.decode("utf-8-sig"))))


class Assignment:
    def __init__(self, api, *, reference_set=None, **fields):
        sheet = EXAMPLES / "DTW_audio_list.xlsx"
        self.api = api
        self.set_id = (
            reference_set or api.submit("/v1/reference-sets", references=REFERENCES, sheet=sheet)["id"]
        )
        answer = api.call(
            "POST", "/v1/assignments", json={"title": "Week 1", "reference_set": self.set_id} | fields
        )
        assert answer.status_code == 201, answer.text
        self.id = answer.json()["id"]
        self.path = f"/v1/assignments/{self.id}"

    def call(self, method, *parts, **fields):
        path = "/".join([self.path, *(quote(part, safe="") for part in parts)])
        return self.api.call(method, path, json=fields if method in ("POST", "PUT", "PATCH") else None)

    def read(self, *parts):
        answer = self.call("GET", *parts)
        assert answer.ok, answer.text
        return answer.json()

    def post(self, learner, speaker, sentence, **fields):
        fields = {"assignment": self.id, "learner": learner, "sent_no": str(sentence)} | fields
        return self.api.post("/v1/comparisons", student=recording(speaker, sentence), wait=60, **fields)

    def attempt(self, learner, speaker, sentence, **fields):
        answer = self.post(learner, speaker, sentence, **fields)
        assert answer.status_code == 200, answer.text
        return answer.json()["result"] | {"id": f"{answer.json()['id']}-0", "job": answer.json()["id"]}

    def as_learner(self, learner, **fields):
        return Api(self.api.url, self.call("POST", "tokens", learner=learner, **fields).json()["token"])

    def gradebook(self):
        return {each["learner"]: each for each in self.read("gradebook")["results"]}

    def grades(self):
        return {learner: each["grade"] for learner, each in self.gradebook().items()}
