"""Telling from a program's speed on small cases whether it has time for a large one."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from math import inf
from time import monotonic

# In timeouts: how long a large case may be expected to take, and how long it may then take.
EXPECTED, ALLOWED = 3, 10


class Pace:
    """The time of the largest case so far of each kind of work."""

    def __init__(self, timeout: float) -> None:
        self._timeout, self._overhead = timeout, inf
        self._largest: dict[Hashable, tuple[int, float]] = {}

    @contextmanager
    def timing(self, work: Hashable, size: int) -> Iterator[None]:
        """Note how long the block takes, unless it raises."""
        began = monotonic()
        yield
        seconds = monotonic() - began
        self._overhead = min(self._overhead, seconds)
        if size > self._largest.get(work, (0, 0))[0]:
            self._largest[work] = size, seconds

    def objection(self, work: Hashable, size: int) -> str | None:
        """Return why a case of this size should not be begun."""
        if work not in self._largest:
            return None
        known, seconds = self._largest[work]
        if (seconds - self._overhead) * size / known <= EXPECTED * self._timeout:
            return None
        return "it is too large for the program's speed; give a longer --timeout"
