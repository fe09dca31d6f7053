"""What the attribution benchmark's cases share: the data, the clock and the result."""

import os
import time
import tracemalloc
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import pandas as pd

DATA = Path(__file__).resolve().parents[2] / "shared" / "data" / "credit-card" / "credit.csv"
MEMORY_LIMIT = 1e9


@cache
def credit() -> tuple[pd.DataFrame, pd.Series]:
    """30,000 credit-card customers with 23 features, and who defaulted."""
    rows = pd.read_csv(DATA).drop(columns="ID")
    target = rows.pop("default_payment_next_month")
    return rows, target


def timed(call, repeat_within: float = 0):
    """The best time of as many calls as fit in `repeat_within` seconds, and the call's result.

    With one thread this is processor time, which other work on the machine hardly disturbs.
    """
    clock = time.process_time if os.environ["OMP_NUM_THREADS"] == "1" else time.perf_counter
    times = []
    while not times or sum(times) + times[-1] < repeat_within:
        start = clock()
        result = call()
        times.append(clock() - start)
    return min(times), result


def working_memory(explain) -> float:
    """Peak bytes that Python and NumPy allocate beyond the result. The kernels allocate nothing."""
    tracemalloc.start()
    explanation = explain()
    kept, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    del explanation
    return peak - kept


@dataclass
class Result:
    seconds: float
    memory: float
    target: float
    peers: dict[str, float] = field(default_factory=dict)
    notes: dict[str, str] = field(default_factory=dict)
    gaps: dict[str, float] = field(default_factory=dict)

    def add_peer(self, name: str, seconds: float, scaled: bool, gap: float | None = None, counts: bool = True):
        self.notes[name] = f"{'~' if scaled else ''}{show(seconds)}{'' if counts else ' (other values)'}"
        if counts:
            self.peers[name] = seconds
            if gap is not None:
                self.gaps[name] = gap

    @property
    def speed_up(self) -> float | None:
        return min(self.peers.values()) / self.seconds if self.peers else None

    @property
    def missed(self) -> bool:
        return self.memory > MEMORY_LIMIT or (self.speed_up is not None and self.speed_up < self.target)


def show(seconds: float) -> str:
    return f"{seconds:,.0f}" if seconds >= 100 else f"{seconds:.3g}"
