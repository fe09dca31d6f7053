import signal
from contextlib import suppress

import pytest
from governance.flows.stopping import remembering_stops


def test_a_swallowed_ctrl_c_is_raised_again():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with remembering_stops() as stop_if_asked:
            stop_if_asked()
            with suppress(KeyboardInterrupt):
                signal.raise_signal(signal.SIGINT)
            with pytest.raises(KeyboardInterrupt):
                stop_if_asked()
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, before)
