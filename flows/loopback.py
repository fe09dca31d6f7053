"""Every server that this package starts is reachable from this machine alone."""

import os
import socket

from governance.errors import InputError


def listen(port: int) -> socket.socket:
    """Port 0 is any free one."""
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        cause = os.strerror(error.errno or 0).lower()
        raise InputError(f"Port {port} cannot be used: {cause}. Choose another with --port.") from None
