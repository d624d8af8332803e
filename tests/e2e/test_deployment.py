"""The files under deploy/ and docker-compose.yml, as far as they can be run without a Docker engine."""

import json
import os
import platform
import re
import runpy
import shutil
import subprocess
import sys
import tomllib
from contextlib import ExitStack
from importlib.metadata import requires
from pathlib import Path
from urllib.parse import quote

import psycopg
import pytest
import requests
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.processes import (
    KEY,
    Api,
    Program,
    environment,
    example_class,
    example_pair,
    free_port,
    intona,
    wait_for,
)
from tests.servers import program_path

ROOT = Path(__file__).parents[2]


def compose_config(folder, dot_env):
    shutil.copy(ROOT / "docker-compose.yml", folder)
    (folder / ".env").write_text(dot_env)
    command = [program_path("docker-compose"), "config", "--format", "json"]
    return subprocess.run(
        command, cwd=folder, env={"PATH": os.environ["PATH"]}, capture_output=True, text=True
    )


def test_compose_refuses_to_start_without_secrets(tmp_path):
    run = compose_config(tmp_path, "")
    assert run.returncode != 0 and "_PASSWORD" in run.stderr


def test_the_commands_settings_and_health_checks_of_compose_work_as_plain_processes(tmp_path, postgres):
    config = compose_config(tmp_path, f"POSTGRES_PASSWORD=one\nREDIS_PASSWORD=two\nINTONA_API_KEY={KEY}\n")
    services = json.loads(config.stdout)["services"]
    api_port, redis_port, database = free_port(), free_port(), postgres.new_database()
    # Only what a container would supply is changed: addresses and folders.
    local = {
        "postgres:5432/intona": database.partition("@")[2],
        "redis:6379": f"127.0.0.1:{redis_port}",
        "0.0.0.0": "127.0.0.1",
        "8000": str(api_port),
        "/tmp/warm": str(tmp_path / "warm"),
        "/var/lib/intona": str(tmp_path / "volume"),
    }

    def localized(text):
        return next((text.replace(old, new) for old, new in local.items() if old in text), text)

    def settings(name):
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        return environment(PATH=path) | {
            key: localized(value) for key, value in services[name]["environment"].items()
        }

    def is_healthy(name):
        check = [localized(word) for word in services[name]["healthcheck"]["test"][1:]]
        return subprocess.run(check, env=settings(name), capture_output=True).returncode == 0

    with ExitStack() as stack:
        redis = [
            program_path("redis-server"),
            *services["redis"]["command"][1:],
            "--bind",
            "127.0.0.1",
            "--port",
            redis_port,
        ]
        stack.enter_context(Program(redis, tmp_path / "redis.log", cwd=tmp_path))
        for name in ("api", "worker"):
            assert not is_healthy(name)
            command = map(localized, services[name]["command"])
            stack.enter_context(Program(command, tmp_path / f"{name}.log", env=settings(name)))
            wait_for(lambda name=name: is_healthy(name), 300)
        job = Api(f"http://127.0.0.1:{api_port}").run("/v1/batches", **example_class())
        assert job["counts"]["succeeded"] == 12 and requests.get(job["links"]["report"]).ok

        concurrency = int(services["worker"]["environment"]["INTONA_CONCURRENCY"])
        for_the_api, for_a_worker = 16, 8 + 4 * concurrency
        with psycopg.connect(database) as sql:
            (held,) = sql.execute(
                "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
            ).fetchone()
        assert 2 * concurrency < held <= for_the_api + for_a_worker
        assert for_the_api + 10 * for_a_worker < int(services["postgres"]["command"][-1].partition("=")[2])


def test_behind_the_proxy_links_paths_and_refusals_stay_intact(tmp_path):
    nginx, port, inner_port = program_path("nginx"), free_port(), free_port()
    public = f"http://127.0.0.1:{port}/intona"
    location = (ROOT / "deploy/nginx.conf").read_text().replace(":8000", f":{inner_port}")
    folders = "".join(
        f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (tmp_path / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; events {}\n"
        f"http {{ access_log off; {folders} server {{ listen 127.0.0.1:{port};\n{location} }} }}"
    )
    proxy = [nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]
    with (
        intona("serve", tmp_path, port=inner_port, public_url=public, max_upload_bytes=10_000_000),
        Program(proxy, tmp_path / "nginx.log"),
    ):
        api = Api(public)
        api.wait_until_ready()
        answers = [api.post("/v1/comparisons", **example_pair(), wait=60) for _ in range(2)]
        job = answers[0].json()
        links = [answers[0].headers["Location"], job["links"]["report"], *job["result"]["links"].values()]
        for link in [*links, api.get("/v1/jobs?limit=1").json()["next"]]:
            assert link.startswith(f"{public}/") and api.get(link).ok
        assert api.get("/openapi.json").json()["servers"] == [{"url": public}]
        assert api.get("/docs").ok and api.get("/").ok

        learner = "7/b %2F?é"
        api.run("/v1/comparisons", **example_pair(), learner=learner)
        assert api.get(f"/v1/learners/{quote(learner, safe='')}").json()["learner"] == learner

        def refusal(key):
            return Api(public, key).post("/v1/batches", archive=("a.zip", bytes(60_000_000))).status_code

        assert [refusal(key) for key in (KEY, "wrong") * 8] == [413, 401] * 8


@pytest.mark.parametrize(
    ("system", "machine", "version", "is_supported"),
    [
        ("Darwin", "arm64", "14.0", True),
        ("Darwin", "arm64", "13.6.1", False),
        ("Darwin", "x86_64", "15.1", False),
        ("Linux", "aarch64", "2.36", True),
        ("Linux", "x86_64", "2.17", False),
    ],
)
def test_make_names_the_supported_systems_on_any_other(monkeypatch, system, machine, version, is_supported):
    answers = {"system": system, "machine": machine, "mac_ver": (version,), "libc_ver": ("glibc", version)}
    for name, answer in answers.items():
        monkeypatch.setattr(platform, name, lambda answer=answer: answer)
    with pytest.raises(SystemExit) as ending:
        runpy.run_path(str(ROOT / "deploy/check_system.py"), run_name="__main__")
    assert (
        ending.value.code is None
        if is_supported
        else "macOS 14 or newer on Apple silicon" in ending.value.code
    )


def test_the_table_of_licences_names_every_package_that_is_installed_with_us():
    wanted = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    pending, needed = [*map(Requirement, wanted)], set()
    while pending:
        package = pending.pop()
        needed.add(canonicalize_name(package.name))
        for each in map(Requirement, requires(package.name) or []):
            if not each.marker or any(
                each.marker.evaluate({"extra": extra}) for extra in ["", *package.extras]
            ):
                pending.append(each)
    assert needed - set(re.findall("`(.+?)`", (ROOT / "docs/licences.md").read_text())) == set()
