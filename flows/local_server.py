"""A private Prefect server that lasts for one run, and cannot outlive the process that started it.

Prefect's own temporary server starts only when it is first needed, is open to every local user, and is
left running if its parent is killed.
"""

import os
import secrets
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from governance import environment
from governance.errors import SetupError
from governance.workspace import Workspace

from .loopback import listen

_READY = b"ready\n"


@dataclass(frozen=True)
class Server:
    url: str
    password: str
    wait_until_ready: Callable[[], None]


@contextmanager
def prefect_server(workspace: Workspace, ui_port: int | None = None) -> Iterator[Server | None]:
    """Start the server and return at once. None where the user has configured a server of their own.

    With `ui_port`, of which 0 is any free one, the server also runs schedules and shows its pages.
    """
    if os.environ.get("PREFECT_API_URL"):
        yield None
        return
    workspace.prefect.mkdir(exist_ok=True)
    if "prefect" not in sys.modules:
        # Otherwise the import creates ~/.prefect.
        os.environ["PREFECT_HOME"] = str(workspace.prefect)
    for variable in ("NO_PROXY", "no_proxy"):
        exempt = os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or ""
        if "127.0.0.1" not in exempt and exempt != "*":
            os.environ[variable] = f"{exempt},127.0.0.1".lstrip(",")

    password = f"audit:{secrets.token_hex(16)}"
    log = workspace.prefect / "server.log"
    settings = {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")} | {
        "PREFECT_HOME": str(workspace.prefect),
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "PREFECT_SERVER_API_AUTH_STRING": password,
        "PREFECT_UI_ENABLED": "false",
        "PREFECT_API_BLOCKS_REGISTER_ON_START": "false",
        "PREFECT_SERVER_DATABASE_TIMEOUT": "60",
        "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "1",
    }
    if ui_port is not None:
        settings |= {
            "PREFECT_UI_ENABLED": "true",
            "PREFECT_UI_API_URL": "/api",
            "PREFECT_UI_STATIC_DIRECTORY": str(workspace.cache / "prefect-ui"),
            "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        }
    with listen(ui_port or 0) as listener, log.open("ab") as errors:
        port = listener.getsockname()[1]
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(listener.fileno()), str(workspace.root)],
            env=settings,
            cwd=workspace.prefect,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            pass_fds=[listener.fileno()],
            # Ctrl-C is for the audit, which still needs the server to record that it was stopped.
            start_new_session=True,
        )

    def wait_until_ready() -> None:
        if process.stdout is None or _READY not in iter(process.stdout.readline, b""):
            raise SetupError(f"The local Prefect server did not start. The cause is in {log}.")

    with process:
        try:
            yield Server(f"http://127.0.0.1:{port}/api", password, wait_until_ready)
        finally:
            # SQLite keeps all that was committed, and an orderly shutdown would cost seconds.
            process.kill()


@contextmanager
def _whole_database(home: Path) -> Iterator[None]:
    """Prefect cannot resume the creation of its database, so one that a killed server left is made again."""
    unfinished = home / "unfinished"
    if unfinished.exists() or not (home / "prefect.db").exists():
        unfinished.touch()
        for file in home.glob("prefect.db*"):
            file.unlink()
    yield
    unfinished.unlink(missing_ok=True)


def _serve(listener: int, workspace: Workspace) -> None:
    def exit_with_parent() -> None:
        os.read(sys.stdin.fileno(), 1)
        os._exit(0)

    threading.Thread(target=exit_with_parent, daemon=True).start()

    environment.collect_rarely()
    import uvicorn
    from prefect.server.api.server import create_app

    class AnnouncingServer(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            # Two servers that migrate one database at once collide.
            with workspace.lock("prefect"), _whole_database(workspace.prefect):
                await super().startup(sockets)
            if self.started:
                os.write(sys.stdout.fileno(), _READY)

    app = create_app(ephemeral=os.environ["PREFECT_UI_ENABLED"] == "false", final=True)
    config = uvicorn.Config(app, log_level="error", lifespan="on")
    AnnouncingServer(config).run([socket.socket(fileno=listener)])


if __name__ == "__main__":
    _serve(int(sys.argv[1]), Workspace.at(sys.argv[2]))
