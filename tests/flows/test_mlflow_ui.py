"""`governance ui`, and what a validator finds there."""

import re
import signal
from pathlib import Path

import httpx
import pytest
from governance.flows.loopback import listen
from governance.flows.mlflow_ui import serve_ui

from governance.errors import InputError
from governance.workspace import Workspace
from tests.flows.serving import PATIENCE, browser_page, screenshot, serving
from tests.monitoring.cases import OWNER, registered, workspace_of

# The viewer paints a PDF's page, and gives it no text to search.
PAGE_IS_DRAWN = """() => [...document.querySelectorAll(".react-pdf__Page canvas")].some(canvas =>
    new Set(canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data).size > 100)"""
FIGURE_IS_DRAWN = "() => [...document.images].some(each => /^(blob|data):/.test(each.src) && each.naturalWidth > 400)"


def test_an_empty_workspace_and_a_taken_port_are_refused(tmp_path, tmp_path_factory):
    with pytest.raises(InputError, match="no registered models"):
        serve_ui(Workspace.at(tmp_path), 0, print)
    with listen(0) as taken, pytest.raises(InputError, match="Choose another with --port"):
        serve_ui(workspace_of(registered(tmp_path_factory)), taken.getsockname()[1], print)


def test_a_configured_server_is_named_without_its_login(tmp_path, monkeypatch):
    announced = []
    with listen(0) as server:
        host = f"127.0.0.1:{server.getsockname()[1]}"
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://ada:s3cret@{host}/risk")
        serve_ui(Workspace.at(tmp_path), 0, lambda *told: announced.append(told))
    assert announced == [(f"http://{host}/risk", False)]


@pytest.mark.slow
def test_a_browser_opens_the_version_and_its_card(tmp_path_factory):
    folder = registered(tmp_path_factory).parent
    with serving("ui", cwd=folder) as (process, announced):
        with browser_page() as (page, elsewhere):
            page.goto(announced["url"])
            page.get_by_role("link", name="Version 1").click()
            page.get_by_text(re.compile("Verdict: (pass|warn)")).wait_for()
            # The owner's name holds Markdown and HTML, which must stay text.
            page.get_by_text(OWNER).wait_for()
            page.get_by_text("verdict", exact=True).wait_for()
            screenshot(page, "mlflow-version")

            root = announced["url"].partition("#")[0]
            page.goto(root + page.get_by_role("link", name="Open the card").get_attribute("href"))
            page.wait_for_function(PAGE_IS_DRAWN)
            screenshot(page, "mlflow-card")
            page.get_by_text("findings.json").click()
            page.get_by_text("data.contract").first.wait_for()
            screenshot(page, "mlflow-findings")
            page.get_by_text("figures", exact=True).click()
            page.get_by_text("01-roc-curve.svg").click()
            page.wait_for_function(FIGURE_IS_DRAWN)
            screenshot(page, "mlflow-figure")
            page.get_by_role("tab", name="Overview").click()
            page.get_by_text("auc_low").first.wait_for()
        assert elsewhere == []

        tag = {"name": "loans", "version": "1", "key": "verdict", "value": "fail"}
        written = httpx.post(f"{root}api/2.0/mlflow/model-versions/set-tag", json=tag, timeout=PATIENCE)
        assert written.status_code == 403
        search = f"{root}api/2.0/mlflow/registered-models/search"
        assert httpx.get(search, headers={"Host": "elsewhere.test"}, timeout=PATIENCE).status_code == 403
        proc = Path(f"/proc/{process.pid}")
        assert int(re.search(r"VmHWM:\s+(\d+)", (proc / "status").read_text())[1]) * 1024 < 600e6
        assert (proc / f"task/{process.pid}/children").read_text() == ""
        process.send_signal(signal.SIGTERM)
        assert process.wait(PATIENCE) == 0
