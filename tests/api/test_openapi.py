import json
import re
import subprocess
import sys
from dataclasses import fields

import pytest
import requests

from intona.measures import FeedbackKind, Measures
from intona.results import Row
from intona_service.schemas import ContoursSchema
from tests.classes import REFERENCES
from tests.processes import example_class, example_pair

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


@pytest.mark.parametrize("ids", ["made up", "real"])
def test_schemathesis_finds_no_500_and_no_undocumented_answer(api, ids, tmp_path):
    document = api.get("/openapi.json").json()
    for schema in document["components"]["schemas"].values():
        schema["properties"].pop("webhook_url", None)  # the service must not call made-up addresses
    (tmp_path / "openapi.json").write_text(json.dumps(document))
    options = ["--checks", CHECKS, "--phases", "coverage,fuzzing", "--max-examples", "20", "--seed", "1"]
    if ids == "real":
        job_id = api.run("/v1/batches", **example_class())["id"]
        set_id = api.submit("/v1/reference-sets", references=REFERENCES)["id"]
        (tmp_path / "schemathesis.toml").write_text(
            f'[parameters]\njob_id = "{job_id}"\nset_id = "{set_id}"\n'
        )
        options += ["--exclude-method", "DELETE"]
    target = ["openapi.json", "--url", api.url, "--header", f"Authorization: Bearer {api.key}"]
    command = [sys.executable, "-m", "schemathesis.cli", "run", *target, *options]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    assert int(re.search(r"(\d+) generated", run.stdout)[1]) > 300


def test_the_docs_page_loads_nothing_from_elsewhere(service):
    page = requests.get(f"{service.api.url}/docs")
    assets = re.findall(r'(?:src|href)="([^"]+)"', page.text)
    assert len(assets) == 4 and "connect-src 'self'" in page.headers["Content-Security-Policy"]
    assert all(requests.get(f"{service.api.url}/{asset}").ok for asset in assets)


def test_the_description_has_the_rows_fields_the_contours_and_the_webhook(api):
    document = api.get("/openapi.json").json()
    schemas = document["components"]["schemas"]
    assert set(schemas["Row"]["properties"]) == {"links", "position", *(each.name for each in fields(Row))}
    assert set(schemas["Measures"]["properties"]) == {each.name for each in fields(Measures)}
    assert schemas["Feedback"]["properties"]["kind"]["enum"] == list(FeedbackKind)
    (callback,) = document["paths"]["/v1/batches"]["post"]["callbacks"]["jobEnded"].values()
    body = callback["post"]["requestBody"]["content"]["application/json"]["schema"]
    assert set(schemas[body["$ref"].rpartition("/")[2]]["properties"]) == {"type", "timestamp", "data"}
    for profile in ("speech", "classic"):
        links = api.run("/v1/comparisons", **example_pair(), profile=profile)["result"]["links"]
        assert ContoursSchema().validate(requests.get(links["contours"]).json()) == {}
    assert "overlay" in schemas["Contours"]["properties"]
