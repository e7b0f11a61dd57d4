"""Share work between the cores.

Kernels release the GIL and run on an ordinary pool, which, unlike numba's own threading layers,
survives a fork and concurrent callers.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial
from typing import Any, TypeVar

import joblib
import numba
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

# Work is counted in rough nanoseconds on one core.
WORTH_A_THREAD = 200_000
_SHORT_TASK = 2_000_000
_LONGEST_TASK = 100_000_000  # Ctrl-C is noticed between tasks

_this_thread = threading.local()


@cache
def thread_count() -> int:
    return min(numba.config.NUMBA_NUM_THREADS, joblib.cpu_count())  # type: ignore[attr-defined]


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(thread_name_prefix="kmeans-toolkit")


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


class _BlasLimit:
    """A context in which BLAS starts no threads, which would compete with these.

    The limit is the whole process's, so the first caller in sets it and the last one out lifts it.
    """

    def __init__(self) -> None:
        self._lock, self._callers = threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._callers:
                self._limit = _libraries().limit(limits=1, user_api="blas")
            self._callers += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._callers -= 1
            if not self._callers:
                self._limit.restore_original_limits()


one_blas_thread = cache(_BlasLimit)

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)
    os.register_at_fork(after_in_child=one_blas_thread.cache_clear)


def each(task: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """A parallel `map`, with results in order. The calling thread takes its share of the work."""
    if getattr(_this_thread, "sharing", False) or len(items) < 2:
        return [task(item) for item in items]
    # Only the queue holds the task: a cancelled `work` can linger, and must keep no arrays alive.
    waiting = deque(enumerate(partial(task, item) for item in items))
    results: list[Any] = [None] * len(items)

    def work() -> None:
        _this_thread.sharing = True
        try:
            while True:
                try:
                    position, call = waiting.popleft()
                except IndexError:
                    return
                results[position] = call()
        finally:
            _this_thread.sharing = False
            waiting.clear()  # after a failure or Ctrl-C, the other threads stop too

    others = []
    with suppress(RuntimeError):  # once the main thread has ended, pools take no more work
        for _ in range(min(thread_count(), len(items)) - 1):
            others.append(_pool().submit(work))
    work()
    for other in others:
        if not other.cancel():
            other.result()
    return results


def over_ranges(task: Callable[[int, int], Result], size: int, work: float) -> list[Result]:
    """`task(start, stop)` over the whole of `range(size)`, in parts, if `work` nanoseconds need it.

    The parts depend on the machine, so a task must give the same answer however it is cut.
    """
    if work < WORTH_A_THREAD:
        return [task(0, size)]
    rounds = max(min(work // _SHORT_TASK, 8), work // _LONGEST_TASK, 1)
    parts = min(size, int(rounds) * thread_count())
    return each(lambda part: task(size * part // parts, size * (part + 1) // parts), range(parts))
