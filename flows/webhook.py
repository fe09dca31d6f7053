"""Tell the institution's own address that a scheduled run failed, or that a verdict got worse.

The address is often a secret in itself. It comes from the environment, and no message repeats it.
"""

import os
import time
from typing import Literal

import httpx

from governance.checks.findings import Verdict
from governance.errors import InputError
from governance.records import Record

VARIABLE = "GOVERNANCE_WEBHOOK_URL"
PAUSES = (0, 1, 5)


class Notice(Record):
    """Names and verdicts only: no column, figure, path or error message."""

    event: Literal["run.failed", "verdict.worsened"]
    # Chat services show this field.
    text: str
    model: str
    job: str
    flow_run: str
    card_version: int | None = None
    verdict: Verdict | None = None
    previous_verdict: Verdict | None = None
    checks: list[str] = []


def address() -> httpx.URL | None:
    if not (text := os.environ.get(VARIABLE)):
        return None
    try:
        url = httpx.URL(text)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise InputError(f"{VARIABLE} must be an address that starts with https:// or http://.")
    return url


def deliver(notice: Notice) -> str | None:
    """None if it arrived, or if there is no webhook. Else why it did not. Redirects are not followed."""
    url, problem = address(), None
    for pause in PAUSES if url else ():
        time.sleep(pause)
        try:
            answer = httpx.post(str(url), json=notice.model_dump(), timeout=15)
        except httpx.HTTPError as error:
            problem = type(error).__name__
            continue
        if answer.is_success:
            return None
        problem = f"status {answer.status_code}"
        if not answer.is_server_error and answer.status_code != httpx.codes.TOO_MANY_REQUESTS:
            break
    return problem
