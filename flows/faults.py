"""Which failures may be gone at the next try."""

import re
import socket

import httpx
import sqlalchemy as sa

from governance.registry.runs import IssuedButNotShownError

_NETWORK = (ConnectionError, TimeoutError, socket.gaierror, httpx.NetworkError, httpx.TimeoutException)
# Drivers raise one class for these and for a wrong password or a missing table, and MLflow one for every status.
_BUSY_OR_AWAY = re.compile(
    r"(?i)database is locked|deadlock|connection (refused|timed out|timeout|reset)|server closed the connection"
    r"|terminating connection|system is (starting up|shutting down|in recovery)|too many (clients|connections)"
    r"|too many (429|50[234]) error responses"
)


def is_passing(error: BaseException) -> bool:
    """Our own errors hide a library's from the reader, but still carry it as their context."""
    from mlflow.exceptions import MlflowException

    cause: BaseException | None = error
    while cause is not None and not isinstance(cause, IssuedButNotShownError):
        if isinstance(cause, _NETWORK):
            return True
        if isinstance(cause, sa.exc.OperationalError) and _BUSY_OR_AWAY.search(str(cause.orig)):
            return True
        if isinstance(cause, MlflowException) and _BUSY_OR_AWAY.search(str(cause)):
            return True
        cause = cause.__cause__ or cause.__context__
    return False
