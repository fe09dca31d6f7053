"""infra/compose.yaml, as docker-compose reads it."""

import json
import re
import subprocess

import pytest

from governance.environment import OFFLINE
from tests.deployment.services import compose_config
from tests.support import ROOT

MAKE_PASSWORDS = ["sh", ROOT / "infra/make-passwords.sh"]


@pytest.fixture
def passwords(tmp_path):
    subprocess.run([*MAKE_PASSWORDS, tmp_path / "env"], check=True)
    return tmp_path / "env"


def test_each_service_has_a_health_check_no_telemetry_and_ports_on_loopback_only(passwords, tmp_path):
    services = json.loads(compose_config(passwords, tmp_path).stdout)["services"]
    assert set(services) == {"postgres", "mlflow", "prefect", "worker"}
    assert {port["host_ip"] for service in services.values() for port in service.get("ports", [])} == {"127.0.0.1"}
    for name, service in services.items():
        assert service["healthcheck"]["test"]
        assert name == "postgres" or OFFLINE.items() <= service["environment"].items()


def test_no_password_has_a_default(passwords, tmp_path):
    lines = passwords.read_text().splitlines()
    assert len({line.partition("=")[2] for line in lines}) == len(lines) == 7
    for line in lines:
        (tmp_path / "fewer").write_text("\n".join(set(lines) - {line}))
        result = compose_config(tmp_path / "fewer", tmp_path)
        assert result.returncode and line.partition("=")[0] in result.stderr


def test_passwords_are_private_and_never_replaced(passwords):
    before = passwords.read_text()
    assert subprocess.run([*MAKE_PASSWORDS, passwords], capture_output=True).returncode
    assert (passwords.read_text(), passwords.stat().st_mode & 0o077) == (before, 0)


def test_what_the_dockerfile_copies_exists_and_is_let_into_the_build():
    copies = re.findall(r"(?m)^COPY (.+) \S+$", (ROOT / "infra/Dockerfile").read_text())
    sources = {source for line in copies for source in line.split()}
    assert all((ROOT / source).exists() for source in sources)
    assert sources == set(re.findall(r"(?m)^!(.+)", (ROOT / "infra/Dockerfile.dockerignore").read_text()))
