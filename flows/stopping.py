"""Ctrl-C and SIGTERM arrive as exceptions, which a finaliser or a library can swallow. These are not forgotten."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any


@contextmanager
def remembering_stops() -> Iterator[Callable[[], None]]:
    """Gives a function that raises again whatever a signal's handler has raised since."""
    stops: list[BaseException] = []
    handlers: dict[int, Any] = {}

    def remember(number: int, frame: FrameType | None) -> None:
        try:
            handlers[number](number, frame)
        except BaseException as stop:
            stops.append(stop)
            raise

    def stop_if_asked() -> None:
        if stops:
            raise stops[0]

    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGINT, signal.SIGTERM):
            if callable(handler := signal.getsignal(number)):
                handlers[number] = handler
                signal.signal(number, remember)
    try:
        yield stop_if_asked
    finally:
        for kept, handler in handlers.items():
            signal.signal(kept, handler)
