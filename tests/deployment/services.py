"""The services of infra/compose.yaml as local processes, with that file's commands, settings and health checks."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from tests.deployment.forks import PATIENCE
from tests.needs import lacking
from tests.support import ROOT

_FOLDERS = [Path(sys.executable).parent, ROOT / ".tools/compose/bin", *Path("/usr/lib/postgresql").glob("*/bin")]
PATH = os.pathsep.join([*map(str, _FOLDERS), os.environ["PATH"]])
_OURS = re.compile("GOVERNANCE_|MLFLOW_|PREFECT_|PG")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.2)
    return result


def stop(process, number=signal.SIGKILL):
    """With its children. It has to have been started in a session of its own."""
    with suppress(ProcessLookupError):
        os.killpg(process.pid, number)
    process.wait(PATIENCE)


def compose_config(passwords, audits):
    if not shutil.which("docker-compose", path=PATH):
        lacking("docker-compose is not installed")
    command = ["docker-compose", "--file", ROOT / "infra/compose.yaml", "--env-file", passwords, "config"]
    variables = {"PATH": PATH, "AUDITS": str(audits)}
    return subprocess.run([*command, "--format", "json"], env=variables, capture_output=True, text=True)


class Services:
    """Only hosts, ports and folders differ from the containers."""

    def __init__(self):
        if not shutil.which("initdb", path=PATH):
            lacking("PostgreSQL's server is not installed")
        # Not under pytest's folder, which PostgreSQL's own account cannot enter.
        self.folder = Path(tempfile.mkdtemp(prefix="services-"))
        self.folder.chmod(0o711)
        subprocess.run(["sh", ROOT / "infra/make-passwords.sh", self.folder / "env"], check=True)
        self.passwords = dict(line.split("=") for line in (self.folder / "env").read_text().split())
        config = compose_config(self.folder / "env", self.folder / "audits")
        assert config.returncode == 0, config.stderr
        self.ports = {port: str(free_port()) for port in ("5432", "5000", "4200", "8080")}
        self._config, self._running = json.loads(config.stdout)["services"], {}

    def _here(self, text):
        text = re.sub(r"\b(5432|5000|4200|8080)\b", lambda port: self.ports[port[0]], text)
        text = re.sub(r"(?<=//)(mlflow|prefect)(?=:)|^0\.0\.0\.0$", "127.0.0.1", text)
        return text.replace("/srv/", f"{self.folder}/").replace("/opt/governance/", f"{ROOT}/")

    def settings(self, name):
        given = {key: self._here(value) for key, value in self._config[name]["environment"].items()}
        return given | {"PGHOST": "127.0.0.1", "PGPORT": self.ports["5432"], "NO_PROXY": "*", "no_proxy": "*"}

    def variables(self, name):
        inherited = {key: value for key, value in os.environ.items() if not _OURS.match(key)}
        return inherited | {"PATH": PATH} | self.settings(name)

    def process(self, name):
        return self._running[name]

    def log(self, name):
        return self.folder / f"{name}.log"

    def start(self, *names):
        for name in set(names) - set(self._running):
            command, options = [self._here(part) for part in self._config[name]["command"]], {}
            if name == "postgres":
                options = self._as_postgres()
                command += self._create_cluster(options)
            with self.log(name).open("ab") as log:
                self._running[name] = subprocess.Popen(
                    command, env=self.variables(name), cwd=self.folder, stdout=log, stderr=log,
                    start_new_session=True, **options,
                )  # fmt: skip
        for name in names:
            wait_until(lambda name=name: self._is_healthy(name), name)

    def _is_healthy(self, name):
        assert self._running[name].poll() is None, self.log(name).read_text()
        check = [self._here(part) for part in self._config[name]["healthcheck"]["test"][1:]]
        return subprocess.run(check, env=self.variables(name), capture_output=True).returncode == 0

    def _as_postgres(self):
        """It refuses to run as root."""
        (self.folder / "postgres").mkdir()
        if os.geteuid():
            return {}
        shutil.chown(self.folder / "postgres", "postgres")
        return {"user": "postgres"}

    def _create_cluster(self, options):
        """What the image's entry point does. Returns the server's further arguments."""
        settings, data = self.variables("postgres"), self.folder / "postgres/data"
        (password := data.with_name("password")).write_text(settings["POSTGRES_PASSWORD"])
        initdb = ["initdb", "--no-sync", "--username=postgres", f"--pwfile={password}", data]
        initdb += settings["POSTGRES_INITDB_ARGS"].split()
        subprocess.run(initdb, env=settings, cwd=self.folder, check=True, capture_output=True, **options)
        password.unlink()
        return ["-D", data, "-c", "listen_addresses=127.0.0.1", "-c", "unix_socket_directories="]

    def as_superuser(self, *command):
        variables = self.variables("postgres") | {
            "PGUSER": "postgres",
            "PGPASSWORD": self.passwords["POSTGRES_PASSWORD"],
        }
        return subprocess.run(command, env=variables, check=True, capture_output=True).stdout

    def database_url(self, database):
        password = self.passwords["GOVERNANCE_DATABASE_PASSWORD"]
        return f"postgresql://governance:{password}@127.0.0.1:{self.ports['5432']}/{database}"

    def stop(self, name):
        # PostgreSQL frees its shared memory only if it is asked to stop.
        stop(self._running.pop(name), {"postgres": signal.SIGQUIT, "worker": signal.SIGTERM}.get(name, signal.SIGKILL))

    def close(self):
        for name in reversed(list(self._running)):
            self.stop(name)
        shutil.rmtree(self.folder)
