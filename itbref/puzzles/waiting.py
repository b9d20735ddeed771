"""One body of logic for blocking callers and for `async` ones.

The body is a coroutine that makes each slow call through a `Caller`. Given `in_place`, it never
suspends, so `finish` runs it to its end with no event loop.
"""

import logging  # noqa: F401 (Importing asyncio takes its lock: see `fork_lock`.)
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterable
from contextlib import asynccontextmanager
from inspect import isawaitable, iscoroutinefunction
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from .._lazy import LazyModule

if TYPE_CHECKING:
    import asyncio as asyncio
else:
    asyncio = LazyModule("asyncio")

T = TypeVar("T")
Caller: TypeAlias = Callable[..., Awaitable[Any]]  # takes a function, and then its arguments


def finish(body: Coroutine[Any, Any, T]) -> T:
    """Return the result of a coroutine that never suspends."""
    try:
        body.send(None)
    except StopIteration as end:
        result: T = end.value
        return result
    body.close()
    raise RuntimeError("a blocking call waited for an event loop")


async def in_place(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a function, and block until it returns."""
    return function(*arguments)


async def within(seconds: float, function: Callable[..., Awaitable[Any]], *arguments: Any) -> Any:
    """Call a function that is known to be `async`, or raise TimeoutError."""
    async with asyncio.timeout(seconds):
        return await function(*arguments)


async def without_blocking(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call any function, in a thread unless it is `async`."""
    if iscoroutinefunction(function):
        return await function(*arguments)
    # `in_place` turns a StopIteration into another error. A future would hang on one.
    result = await asyncio.to_thread(lambda: finish(in_place(function, *arguments)))
    return await result if isawaitable(result) else result  # A decorator may hide `async`.


class Turns:
    """The ids that the tasks of each event loop are busy with."""

    def __init__(self) -> None:
        self._ends: dict[tuple[asyncio.AbstractEventLoop, bytes], asyncio.Event] = {}

    @asynccontextmanager
    async def after_others(self, ids: Iterable[bytes]) -> AsyncIterator[None]:
        """Wait for the tasks that now have any of these ids, and then have them.

        This saves work, and is no lock: the tasks that waited for one all go on together. None
        has an id while it waits, so none waits for a task that is waiting.
        """
        loop = asyncio.get_running_loop()
        keys = [(loop, each) for each in ids]
        for other in {self._ends[key] for key in keys if key in self._ends}:
            await other.wait()
        end = asyncio.Event()
        try:
            self._ends.update(dict.fromkeys(keys, end))
            yield
        finally:
            end.set()
            for key in keys:
                self._ends.pop(key, None)
