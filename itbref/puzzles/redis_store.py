"""Replay stores that several processes or hosts share: one that blocks, and one that is `async`."""

import logging  # noqa: F401 (Importing redis takes its lock: see `fork_lock`.)
import os
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from .._lazy import LazyModule
from ..errors import PuzzleError
from .arguments import seconds
from .redis_calls import Calls
from .redis_url import check_url
from .stores import Answer, Entry, batch_of_one, only_answer
from .waiting import asyncio, finish, in_place, within

if TYPE_CHECKING:
    import redis.asyncio.retry
    import redis.backoff
    import redis.retry
else:
    redis = LazyModule("redis")

PREFIX = "itbref:puzzle:"
CONNECTIONS = 16  # of one event loop. Its tasks, unlike threads, may be countless.

# By loop, process, URL and timeout. No store owns them, as only a loop can close its connections.
LINES: dict[tuple["asyncio.AbstractEventLoop", int, str, float], "Line"] = {}


class RedisStore:
    """Ids on a Redis server that never evicts. It needs the `redis` extra.

    It connects when first used, and again after a failure or a fork. `timeout` is in seconds, for
    each step on the network.
    """

    __slots__ = ("__weakref__", "_calls", "_clients", "_settings")

    def __init__(self, url: str, *, prefix: str = PREFIX, timeout: float = 1.0) -> None:
        self._settings = client_settings(url, prefix, timeout, is_async=False)
        self._calls = Calls(prefix, in_place)
        self._clients: dict[int, Any] = {}  # by process, as a fork may copy a pool's lock held

    @property
    def occupancy(self) -> int:
        """The number of ids held. This walks the database, so call it rarely."""
        with refusing():
            return finish(self._calls.count(self._client()))

    def record(self, replay_id: bytes, expires: int, now: int, lifetime: int) -> bool:
        """See `Store.record`."""
        return only_answer(self.record_entries(*batch_of_one(replay_id, expires, now, lifetime)))

    def record_entries(
        self, entries: Sequence[Entry], now: int, clock: Callable[[], float]
    ) -> list[Answer]:
        """Record a gate's batch, in one round trip."""
        with refusing():
            return finish(self._calls.record(self._client(), entries, now, clock))

    def close(self) -> None:
        """Close the connections. Using the store again opens new ones."""
        if (client := self._clients.get(os.getpid())) is not None:
            client.connection_pool.disconnect()

    def _client(self) -> Any:
        if (process := os.getpid()) not in self._clients:
            self._clients.setdefault(process, redis.Redis.from_url(**self._settings))
        return self._clients[process]

    def __repr__(self) -> str:
        return f"<RedisStore {self._calls.prefix!r}>"


class AsyncRedisStore:
    """As `RedisStore`, with the same keys, for `Gate.verify_async` and `verify_many_async`.

    In each event loop, the stores with one URL and timeout share their connections. Those close
    when `asyncio.run` ends.
    """

    __slots__ = ("__weakref__", "_calls", "_settings")

    def __init__(self, url: str, *, prefix: str = PREFIX, timeout: float = 1.0) -> None:
        self._settings = client_settings(url, prefix, timeout, is_async=True)
        self._calls = Calls(prefix, partial(within, timeout))

    async def occupancy(self) -> int:
        """Return the number of ids held. This walks the database, so call it rarely."""
        async with self._line().turn() as client:
            return await self._calls.count(client)

    async def record(self, replay_id: bytes, expires: int, now: int, lifetime: int) -> bool:
        """See `Store.record`."""
        batch = batch_of_one(replay_id, expires, now, lifetime)
        return only_answer(await self.record_entries(*batch))

    async def record_entries(
        self, entries: Sequence[Entry], now: int, clock: Callable[[], float]
    ) -> list[Answer]:
        """Record a gate's batch, in one round trip.

        The async client may notice only by using a connection that Redis has closed it, so there
        is a second try. An id that is there by then may be the first try's, and no replay.
        """
        async with self._line().turn() as client:
            try:
                return await self._calls.record(client, entries, now, clock)
            except redis.exceptions.ConnectionError as error:
                unsure = PuzzleError("unavailable", f"Redis failed: {error}")
                answers = await self._calls.record(client, entries, now, clock)
                return [unsure if answer is False else answer for answer in answers]

    async def aclose(self) -> None:
        """Close the running loop's idle connections. Using the store again opens new ones."""
        await self._line().client.connection_pool.disconnect(inuse_connections=False)

    def _line(self) -> "Line":
        url, timeout = self._settings["url"], self._settings["socket_connect_timeout"]
        key = asyncio.get_running_loop(), os.getpid(), url, timeout
        if key not in LINES:
            for ended in [each for each in LINES.copy() if each[0].is_closed()]:
                LINES.pop(ended, None)
            LINES[key] = Line(redis.asyncio.Redis.from_url(**self._settings))
        return LINES[key]

    def __repr__(self) -> str:
        return f"<AsyncRedisStore {self._calls.prefix!r}>"


class Line:
    """One event loop's client, and the tasks that wait for a connection."""

    def __init__(self, client: Any) -> None:
        self.client, self._free, self._timeouts = client, asyncio.Semaphore(CONNECTIONS), 0
        self._closer = closing_with_the_loop(client)
        finish(self._closer.asend(None))

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[Any]:
        """Yield the client. A task waits for as long as Redis answers those before it.

        redis-py drops the connection of a call that is cancelled, so no other gets its reply.
        """
        timeouts = self._timeouts
        async with self._free:
            if self._timeouts != timeouts:
                raise PuzzleError("unavailable", "Redis failed: an earlier call timed out")
            with refusing():
                try:
                    yield self.client
                except (TimeoutError, redis.exceptions.TimeoutError) as error:
                    self._timeouts += 1
                    raise PuzzleError("unavailable", "Redis failed: it timed out") from error


async def closing_with_the_loop(client: Any) -> AsyncGenerator[None, None]:
    """At its end, a loop closes each generator that has started."""
    try:
        yield
    finally:
        await client.connection_pool.disconnect()


def client_settings(url: str, prefix: str, timeout: float, is_async: bool) -> dict[str, Any]:
    """Check a store's arguments, and return those of its client."""
    if find_spec("redis") is None:
        message = "a Redis store needs the package redis: install itbref with its `redis` extra"
        raise ModuleNotFoundError(message, name="redis")
    if not (isinstance(url, str) and isinstance(prefix, str)):
        raise TypeError("url and prefix must be strings")
    check_url(url)

    retry = redis.asyncio.retry.Retry if is_async else redis.retry.Retry
    settings = {
        "url": url,
        "socket_connect_timeout": seconds("timeout", timeout),
        # The async client would use `asyncio.wait_for`, which can lose a cancellation on 3.11.
        "socket_timeout": None if is_async else timeout,
        # A second try would take the first one's entry for a replay.
        "retry": retry(redis.backoff.NoBackoff(), 0),
        "max_connections": 2**31,  # one for each call that is under way
    }
    if url.startswith("rediss:"):
        settings |= {"ssl_cert_reqs": "required", "ssl_check_hostname": True}
    return settings


@contextmanager
def refusing() -> Iterator[None]:
    """Turn a client's failures into refusals."""
    try:
        yield
    except redis.exceptions.OutOfMemoryError as error:
        raise PuzzleError("busy", "Redis has reached its maxmemory") from error
    except redis.RedisError as error:
        raise PuzzleError("unavailable", f"Redis failed: {error}") from error
