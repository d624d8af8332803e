"""The servers and systems that other people run."""

import base64
import hashlib
import socket
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import redis

from intona_shared.backend import prepare
from intona_shared.s3 import S3Blobs
from intona_shared.settings import SettingError, Settings
from intona_shared.store.database import Database
from tests.classes import large_class
from tests.processes import Program, example_pair, free_port, intona, run_command, wait_for
from tests.servers import Redis, pgbouncer, program_path, small_disk

PAIR = "/v1/comparisons"


def test_redis_over_tls_must_have_a_trusted_certificate_for_its_name(tmp_path):
    port, key, certificate = free_port(), tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        [program_path("openssl"), *request.split(), "-keyout", key, "-out", certificate],
        check=True,
        capture_output=True,
    )
    tls = [
        "--tls-port",
        port,
        "--tls-cert-file",
        certificate,
        "--tls-key-file",
        key,
        "--tls-auth-clients",
        "no",
    ]
    with Redis(tmp_path, *tls) as server, redis.from_url(server.url) as plain:
        for untrusted in (f"127.0.0.1:{port}/0", f"localhost:{port}/0?ssl_ca_certs={certificate}"):
            with intona("api", tmp_path / "untrusting", broker_url=f"rediss://{untrusted}") as front:
                front.api.wait_until_ready()
                front.api.submit(PAIR, **example_pair())
                wait_for(lambda: "certificate verify failed" in front.output(), 20)
        assert plain.keys() == []
        with intona(
            "serve", tmp_path, broker_url=f"rediss://127.0.0.1:{port}/0?ssl_ca_certs={certificate}"
        ) as service:
            service.api.wait_until_ready()
            assert service.api.run(PAIR, **example_pair())["status"] == "succeeded"


def test_work_goes_on_after_sentinel_promotes_a_replica(tmp_path):
    port, config = free_port(), tmp_path / "sentinel.conf"
    with (
        Redis(tmp_path, "--repl-diskless-sync-delay", 0) as first,
        Redis(tmp_path, "--replicaof", "127.0.0.1", first.port) as second,
        socket.socket() as unused,
    ):
        unused.bind(("127.0.0.1", 0))
        wait_for(lambda: redis.from_url(second.url).info()["master_link_status"] == "up")
        config.write_text(
            f"bind 127.0.0.1\nport {port}\nrequirepass watch\n"
            f"sentinel monitor school 127.0.0.1 {first.port} 1\n"
            "sentinel down-after-milliseconds school 1000\nsentinel failover-timeout school 2000\n"
        )
        dead_and_alive = f"sentinel://127.0.0.1:{unused.getsockname()[1]};sentinel://127.0.0.1:{port}"
        url = f"{dead_and_alive}?master_name=school&sentinel_password=watch"
        with (
            Program([program_path("redis-server"), config, "--sentinel"], tmp_path / "sentinel.log"),
            intona("serve", tmp_path, broker_url=url, concurrency=1) as service,
        ):
            service.api.wait_until_ready()
            assert service.api.run(PAIR, **example_pair())["status"] == "succeeded"
            first.kill()
            assert service.api.ended(service.api.submit(PAIR, **example_pair()), 60)["status"] == "succeeded"


@pytest.mark.parametrize(("url", "advice"), [("amqp://host", "redis://"), ("sentinel://host", "master_name")])
def test_a_broker_that_cannot_work_is_refused_at_start(tmp_path, url, advice):
    run = run_command("worker", "--data", tmp_path, broker_url=url)
    assert run.returncode == 1 and advice in run.stderr


def test_everything_works_through_pgbouncer_in_transaction_mode(tmp_path, postgres):
    with pgbouncer(postgres) as url, intona("serve", tmp_path, database_url=url) as service:
        api = service.api
        api.wait_until_ready()
        job = api.run("/v1/batches", **large_class(100, distinct=12))
        assert job["counts"]["succeeded"] == 100
        assert (
            run_command("backup", tmp_path / "backup", "--data", service.data, database_url=url).returncode
            == 0
        )
        assert api.call("DELETE", job["links"]["self"]).status_code == 204
        assert [line for line in service.log_lines() if line["level"] != "info"] == []


def test_the_urls_own_options_reach_postgresql_beside_our_timeout(tmp_path, postgres):
    url = f"{postgres.new_database()}?options=-c%20work_mem%3D7MB"
    with (
        closing(Database(Settings(data=tmp_path, database_url=url))) as database,
        database.write() as connection,
    ):
        shown = [
            connection.exec_driver_sql(f"SHOW {name}").scalar()
            for name in ("work_mem", "idle_in_transaction_session_timeout")
        ]
    assert shown == ["7MB", "10s"]


def test_an_s3_server_that_demands_content_md5_deletes(monkeypatch):
    deleted = []

    class OldServer(BaseHTTPRequestHandler):
        def answer(self, status, body):
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def do_GET(self):
            self.answer(
                200, b"<ListBucketResult><Contents><Key>job/audio.pack</Key></Contents></ListBucketResult>"
            )

        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            if self.headers["Content-MD5"] != base64.b64encode(hashlib.md5(body).digest()).decode():
                return self.answer(400, b"<Error><Code>MissingContentMD5</Code></Error>")
            deleted.append(body)
            return self.answer(200, b"<DeleteResult/>")

    with HTTPServer(("127.0.0.1", 0), OldServer) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        given = {
            "ACCESS_KEY_ID": "a",
            "SECRET_ACCESS_KEY": "b",
            "DEFAULT_REGION": "c",
            "EC2_METADATA_DISABLED": "true",
        }
        for name, value in (given | {"ENDPOINT_URL": f"http://127.0.0.1:{server.server_port}"}).items():
            monkeypatch.setenv(f"AWS_{name}", value)
        try:
            S3Blobs(bucket="voices", prefix="").remove("job")
        finally:
            server.shutdown()
    assert b"job/audio.pack" in deleted[0]


def test_an_sqlite_without_returning_is_refused_by_its_version(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(SettingError, match=r"3\.35 or newer"):
        prepare(Settings(data=tmp_path))


def test_a_containers_cpu_quota_sets_the_concurrency(tmp_path):
    with small_disk(tmp_path, 1 << 20) as container:
        (container.outside / "cpu.max").write_text("100000 100000\n")
        # Only this namespace sees the made-up quota.
        subprocess.run([*container.enter, "mount", "--bind", container.inside, "/sys/fs/cgroup"], check=True)
        prefix = [*container.enter, sys.executable, "-m", "intona_cli"]
        with intona("worker", tmp_path, prefix=prefix, concurrency="") as worker:
            wait_for(lambda: "are warm" in worker.output(), 300)
            assert [line["concurrency"] for line in worker.log_lines() if "concurrency" in line] == [1]


def test_no_process_that_forks_has_started_a_thread(service):
    forking = [service.process, *service.process.children()]
    assert [process.num_threads() for process in forking] == [1, 1, 1]
