"""Commands that go on running, and a browser to look at what they serve."""

import json
import os
import shutil
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

from tests.flows.test_cli import COMMAND
from tests.needs import lacking

PATIENCE = 600
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@contextmanager
def serving(*arguments, cwd, **variables):
    """The process, and what it announced once it was ready."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("PREFECT_", "MLFLOW_"))}
    command = [COMMAND, *map(str, arguments), "--port", "0", "--workspace", cwd / "workspace", "--json"]
    with (
        (cwd / "errors.log").open("w") as errors,
        subprocess.Popen(
            command, cwd=cwd, env=environment | variables, stdout=subprocess.PIPE, stderr=errors
        ) as process,
    ):
        try:
            announced = json.loads(process.stdout.readline())
            assert "error" not in announced
            yield process, announced
        finally:
            process.kill()


def eventually(look):
    deadline = time.monotonic() + PATIENCE
    while not (found := look()):
        assert time.monotonic() < deadline
        time.sleep(0.5)
    return found


@contextmanager
def browser_page():
    """A page that can reach nothing but this machine, and the addresses that it tried elsewhere."""
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        lacking("this needs chromium on the PATH")
    elsewhere = []

    def refuse(route):
        elsewhere.append(route.request.url)
        route.abort()

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium, args=QUIET) as browser:
        page = browser.new_page(viewport={"width": 1400, "height": 1000})
        page.set_default_timeout(PATIENCE * 1000)
        page.route(lambda url: url.startswith("http") and not url.startswith("http://127.0.0.1:"), refuse)
        yield page, elsewhere


def screenshot(page, name):
    """Kept only if GOVERNANCE_TEST_SCREENSHOTS names a folder."""
    if folder := os.environ.get("GOVERNANCE_TEST_SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}.png"))
