"""Redis, PostgreSQL and an S3 server, started on loopback for a test."""

import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg
import pytest
import redis

from tests.processes import Program, free_port, wait_for

TOOLS = Path(__file__).parents[1] / ".tools" / "bin"


def program_path(name):
    """Skips the test if the program is missing. Under CI that is a failure."""
    debian_postgres = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    folders = [os.environ["PATH"], str(TOOLS), "/usr/sbin", *debian_postgres]
    if path := shutil.which(name, path=os.pathsep.join(folders)):
        return path
    return (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")


class Redis(Program):
    """Keeps nothing on disk, so it restarts empty."""

    def __init__(self, folder):
        port = free_port()
        self.url = f"redis://127.0.0.1:{port}/0"
        command = [
            program_path("redis-server"),
            "--bind",
            "127.0.0.1",
            "--port",
            port,
            "--save",
            "",
            "--dir",
            folder,
        ]
        super().__init__(command, folder / "redis.log")

    def start(self):
        super().start()
        wait_for(self._answers, what="Redis")

    def _answers(self):
        with suppress(redis.RedisError), redis.from_url(self.url) as client:
            return client.ping()


class Postgres(Program):
    def __init__(self):
        initdb, postgres = program_path("initdb"), program_path("postgres")
        # It refuses to run as root, and another user cannot enter pytest's folders.
        self.folder = Path(tempfile.mkdtemp(prefix="intona-postgres-"))
        options = {"cwd": self.folder, **({"user": "nobody"} if os.geteuid() == 0 else {})}
        if "user" in options:
            shutil.chown(self.folder, options["user"])
        data, self.port = self.folder / "data", free_port()
        subprocess.run(
            [initdb, "-D", data, "-U", "intona", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"],
            check=True,
            capture_output=True,
            **options,
        )
        command = [postgres, "-D", data, "-h", "127.0.0.1", "-p", self.port, "-k", ""]
        super().__init__(command, self.folder / "postgres.log", **options)

    def start(self):
        super().start()
        wait_for(self._answers, what="PostgreSQL")

    def crash(self):
        """Its own immediate shutdown: no checkpoint, and recovery on the next start."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()

    def _url(self, database):
        return f"postgresql://intona@127.0.0.1:{self.port}/{database}"

    def _answers(self):
        with suppress(psycopg.OperationalError), psycopg.connect(self._url("postgres")):
            return True

    def new_database(self):
        name = f"test_{secrets.token_hex(4)}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self.folder)


@contextmanager
def s3_server(folder):
    """Yields the settings for a bucket on a garage server."""
    garage, config, port, rpc_port = program_path("garage"), folder / "garage.toml", free_port(), free_port()
    config.write_text(
        f'metadata_dir = "{folder}/garage-meta"\ndata_dir = "{folder}/garage-data"\nreplication_factor = 1\n'
        f'rpc_bind_addr = "127.0.0.1:{rpc_port}"\nrpc_public_addr = "127.0.0.1:{rpc_port}"\n'
        f'rpc_secret = "{secrets.token_hex(32)}"\n'
        f'[s3_api]\ns3_region = "garage"\napi_bind_addr = "127.0.0.1:{port}"\n'
    )

    def manage(*arguments, check=True):
        return subprocess.run([garage, "-c", config, *arguments], check=check, capture_output=True, text=True)

    with Program([garage, "-c", config, "server"], folder / "garage.log"):
        wait_for(lambda: manage("status", check=False).returncode == 0, what="garage")
        key, secret = f"GK{secrets.token_hex(12)}", secrets.token_hex(32)
        manage("layout", "assign", "-z", "here", "-c", "1G", manage("node", "id", "-q").stdout.split("@")[0])
        manage("layout", "apply", "--version", "1")
        manage("bucket", "create", "voices")
        manage("key", "import", "--yes", key, secret)
        manage("bucket", "allow", "--read", "--write", "voices", "--key", key)
        yield {
            "blob_url": "s3://voices/intona",
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
            "AWS_DEFAULT_REGION": "garage",
            "AWS_ACCESS_KEY_ID": key,
            "AWS_SECRET_ACCESS_KEY": secret,
            "AWS_EC2_METADATA_DISABLED": "true",
        }
