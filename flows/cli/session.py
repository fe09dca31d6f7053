"""What every command shares: quiet libraries, one message for an error, and the exit status."""

import logging
import os
import signal
import sys
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout

import typer

from governance import environment
from governance.credentials import redact, redact_logs
from governance.errors import InputError, SetupError, TamperingError, describe_crash

from .terminal import Terminal

NOT_VERIFIED, BAD_INPUT, OTHER_FAULT = 1, 2, 3


@contextmanager
def session(*, as_json: bool, debug: bool) -> Iterator[Terminal]:
    environment.prepare()
    terminal = Terminal(as_json=as_json)
    if debug:
        logging.getLogger("governance").setLevel(logging.DEBUG)
        logging.getLogger("governance").addHandler(logging.StreamHandler())
        redact_logs()
    else:
        warnings.simplefilter("ignore")
        logging.disable(logging.CRITICAL)
        os.environ.update(MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR="false", TQDM_DISABLE="1")
    # A scheduler's SIGTERM then unwinds like Ctrl-C, so that the run is recorded as stopped.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        # Whatever a library prints must not end up in the JSON.
        with redirect_stdout(sys.stderr):
            yield terminal
    except BaseException as error:
        if debug:
            print(redact(traceback.format_exc()), end="", file=sys.stderr)
        terminal.report_error(redact(_message(error)))
        if isinstance(error, TamperingError):
            raise typer.Exit(NOT_VERIFIED) from None
        raise typer.Exit(BAD_INPUT if isinstance(error, InputError) else OTHER_FAULT) from None
    raise typer.Exit(terminal.exit_status)


def _message(error: BaseException) -> str:
    if isinstance(error, InputError | SetupError):
        return str(error)
    if not isinstance(error, Exception):
        return "Stopped before the end."
    if type(error).__module__.startswith("mlflow.") and os.environ.get("MLFLOW_TRACKING_URI"):
        return (
            "The MLflow server in MLFLOW_TRACKING_URI cannot be reached, or refuses the request. Check the server, "
            "the address and the login, or run again with --debug to see the cause."
        )
    return f"Unexpected {describe_crash(error)} Run again with --debug to see the cause."
