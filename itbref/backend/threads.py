"""Running a kernel over a range, in slices that threads share. cffi releases the GIL."""

import os
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import TYPE_CHECKING

from ..reference.notation import ceil_div

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future


def usable_cpus() -> int:
    """Return the number of CPUs that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@cache
def pool(workers: int) -> "Executor":
    """Return the pool that all backends with this many helper threads share."""
    from concurrent.futures import ThreadPoolExecutor  # slow to import, and seldom needed at once

    return ThreadPoolExecutor(workers, thread_name_prefix="itbref")


# A forked child has none of its parent's threads.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=pool.cache_clear)


def run_in_slices(
    kernel: Callable[[int, int], None], total: int, unit: int, most_units: int, threads: int
) -> None:
    """Call `kernel(first, count)` on slices that cover 0 to `total`, and wait for all of them.

    A slice starts at a multiple of `unit` and has at most `most_units` of them, so that no call
    holds up Ctrl-C for long. The calling thread is one of the `threads`.
    """
    if total <= unit:  # A short message makes a dozen such calls.
        if total:
            kernel(0, total)
        return
    units = ceil_div(total, unit)
    rounds = ceil_div(units, threads * most_units)
    size = unit * ceil_div(units, threads * rounds)  # the same number of slices for each thread
    waiting = deque(partial(kernel, at, min(size, total - at)) for at in range(0, total, size))

    # The pool may hold on to this function. It reaches the caller's buffers only through the queue.
    def work() -> None:
        while True:
            try:
                run_slice = waiting.popleft()
            except IndexError:
                return
            run_slice()

    helpers: list[Future[None]] = []
    try:
        # A pool takes no work once the main thread has ended. This thread then does it all.
        with suppress(RuntimeError):
            for _ in range(min(threads, len(waiting)) - 1):
                helpers.append(pool(threads - 1).submit(work))
        work()
    finally:
        waiting.clear()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
