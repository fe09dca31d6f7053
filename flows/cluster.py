"""Spread a streamed portfolio's chunks over a Dask cluster, each as a Prefect task."""

import os
import pickle
from collections import deque
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache
from importlib.metadata import version
from typing import Any

import cloudpickle
import pandas as pd
from prefect import flow, task
from prefect.cache_policies import NO_CACHE
from prefect.context import TaskRunContext

from governance.errors import InputError, SetupError, describe_crash
from governance.portfolio.streaming import ChunkWork, Lines, Spread, in_this_process

VARIABLE = "GOVERNANCE_DASK_SCHEDULER"
CONNECTING_SECONDS = 120
# Enough to keep each worker busy, and few enough to bound the memory of this process.
CHUNKS_PER_WORKER = 2

_sending: ContextVar[Callable[[], None]] = ContextVar("sending")


def configured_spread() -> Spread:
    return Cluster(address) if (address := os.environ.get(VARIABLE)) else in_this_process


@dataclass(frozen=True)
class Cluster:
    address: str

    def __call__(self, work: ChunkWork, chunks: Iterable[pd.DataFrame], keep: Callable[[Lines], None], /) -> None:
        failures: list[Exception] = []

        def send() -> None:
            try:
                self._send(work, chunks, keep)
                return
            except Exception as error:
                failures.append(error)
            raise SetupError(describe_crash(failures[0]))

        # Workers are sent the flow and the task that submit to them. The audit's own hold its rows and its
        # signing key, so a flow that holds nothing submits instead, from outside any task.
        sending, outside = _sending.set(send), TaskRunContext.__var__.set(None)  # type: ignore[arg-type]
        try:
            state = _chunks_flow(return_state=True)
        finally:
            TaskRunContext.__var__.reset(outside)
            _sending.reset(sending)
        if failures:
            raise failures[0]
        state.result()

    def _send(self, work: ChunkWork, chunks: Iterable[pd.DataFrame], keep: Callable[[Lines], None]) -> None:
        # With every task, and not scattered: Dask cannot recompute scattered data when its worker dies.
        pickled = cloudpickle.dumps(work)
        with self._connect() as client:
            pending: deque[Any] = deque()
            for chunk in chunks:
                pending.append(client.submit(_chunk_task, pickled, chunk, pure=False))
                while len(pending) >= CHUNKS_PER_WORKER * max(len(client.nthreads()), 1):
                    keep(pending.popleft().result())
            while pending:
                keep(pending.popleft().result())

    def _connect(self) -> Any:
        try:
            from prefect_dask import PrefectDaskClient
        except ImportError:
            raise SetupError("Dask needs the `dask` extra. Install it with: pip install '.[dask]'") from None
        try:
            client = PrefectDaskClient(self.address, timeout=CONNECTING_SECONDS, set_as_default=False)
        except (OSError, ValueError):
            raise SetupError(f"No Dask scheduler answers at {self.address}. Check the address.") from None
        try:
            client.wait_for_workers(1, CONNECTING_SECONDS)
            if set(client.run(_release).values()) - {_release()}:
                raise SetupError(f"The Dask workers at {self.address} run another release. Install this one there.")
        except TimeoutError:
            client.close()
            raise SetupError(f"The Dask scheduler at {self.address} has no workers. Start one.") from None
        except BaseException:
            client.close()
            raise
        return client


def _release() -> str:
    return version("model-governance")


@flow(name="portfolio chunks", persist_result=False)
def _chunks_flow() -> None:
    _send_chunks()


def _send_chunks() -> None:
    """A flow is pickled with the variables that it names, but a plain function by its name alone."""
    _sending.get()()


@task(name="Explain a chunk", cache_policy=NO_CACHE, persist_result=False)
def _chunk_task(work: bytes, chunk: pd.DataFrame) -> Lines:
    try:
        return _unpickled(work)(chunk)
    except InputError as error:
        failure: Exception = InputError(str(error))
    except Exception as error:
        # Prefect stores the message, and Dask logs it with its causes.
        failure = SetupError(f"A Dask worker failed: {describe_crash(error)}")
    raise failure


@lru_cache(maxsize=1)
def _unpickled(work: bytes) -> ChunkWork:
    """Kept between chunks, with the explainer that it has built."""
    loaded: ChunkWork = pickle.loads(work)
    return loaded
