"""data.contract for pictures. With no training rows to learn from, it says what was really established."""

from dataclasses import replace

from governance.checks.data import contract
from governance.checks.measurement import Audited, Limits, Measurement
from governance.wording import counted


def measure(audited: Audited, limits: Limits) -> Measurement:
    found = contract.measure(audited, limits)
    all_clear = (
        f"The {counted(len(audited.dataset.test), 'picture')} could be read whole, and each label is a class of the "
        "model."
    )
    method = (
        "An unreadable picture, an unknown label or a misplaced box stops the audit. Great Expectations tested "
        "whatever the dictionary declares on every row. The pictures were not compared with any training pictures."
    )
    return replace(found, topics=[replace(topic, all_clear=all_clear) for topic in found.topics], method=method)
