import pytest
from governance.flows.webhook import VARIABLE, Notice, address, deliver

from governance.errors import InputError
from tests.flows.listening import SECRET, webhook

NOTICE = Notice(event="run.failed", text="It failed.", model="loans", job="audit", flow_run="1")


@pytest.mark.parametrize(("statuses", "tries", "problem"), [((503,), 2, None), ((404,), 1, "status 404")])
def test_only_a_busy_receiver_is_tried_again(monkeypatch, statuses, tries, problem):
    with webhook(*statuses) as (url, received):
        monkeypatch.setenv(VARIABLE, url)
        assert deliver(NOTICE) == problem
    assert received == [NOTICE.model_dump()] * tries


def test_a_bad_address_is_refused_without_being_repeated(monkeypatch):
    monkeypatch.setenv(VARIABLE, f"hooks/{SECRET}")
    with pytest.raises(InputError) as refusal:
        address()
    assert SECRET not in str(refusal.value)
