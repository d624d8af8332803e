"""Redis, PostgreSQL, PgBouncer and an S3 server, started on loopback for a test, and a small disk."""

import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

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
    return _missing(f"{name} is not installed")


def _missing(reason):
    return (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


class Redis(Program):
    """Keeps nothing on disk, so it restarts empty."""

    def __init__(self, folder, *options):
        self.port = port = free_port()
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
            *options,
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


@contextmanager
def pgbouncer(postgres):
    """Yields the URL of a new database, behind a pool of two connections in transaction mode."""
    program, port, name = program_path("pgbouncer"), free_port(), postgres.new_database().rpartition("/")[2]
    (config := postgres.folder / f"{name}.ini").write_text(
        f"[databases]\n{name} = host=127.0.0.1 port={postgres.port} user=intona\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
        "auth_type = any\npool_mode = transaction\ndefault_pool_size = 2\nserver_round_robin = 1\n"
    )
    config.chmod(0o644)  # it runs as another user, and a backend opened by an earlier test narrows the umask
    with Program([program, config], config.with_suffix(".log"), **postgres.options) as pooler:
        wait_for(lambda: "process up" in pooler.output(), what="PgBouncer")
        yield f"postgresql://intona@127.0.0.1:{port}/{name}"


@contextmanager
def small_disk(folder, size):
    """A file system in memory, in a mount namespace of its own, so that nothing outlives the test.

    It is at `inside` for commands that start with `enter`, and at `outside` for us.
    """
    (inside := folder / "disk").mkdir()
    is_root = os.geteuid() == 0
    script = f'mount -t tmpfs -o size={size} tmpfs "$0" && echo mounted && exec sleep 3600'
    command = [program_path("unshare"), "-m" if is_root else "-rm", "sh", "-c", script, inside]
    with Program(command, folder / "disk.log") as holder:
        if wait_for(holder.output) != "mounted\n":
            _missing(f"No mount namespace can be made: {holder.output()}")
        pid = holder.process.pid
        user = [] if is_root else ["-U", "--preserve-credentials"]
        enter = [program_path("nsenter"), "-t", str(pid), "-m", *user]
        yield SimpleNamespace(inside=inside, outside=Path(f"/proc/{pid}/root{inside}"), enter=enter)
