"""A replay store that several processes or hosts share (Puzzles 8.3)."""

import os
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from ..errors import PuzzleArgumentError, PuzzleError
from ..reference.puzzles.common import check_argument
from .stores import Ledger


class RedisStore:
    """Ids as expiring keys on a Redis server that never evicts. It needs the `redis` extra.

    It connects when first used, and again after a failure or a fork. `timeout` is in seconds, for
    each step on the network.
    """

    def __init__(self, url: str, *, prefix: str = "itbref:puzzle:", timeout: float = 1.0) -> None:
        try:
            import redis
            from redis.backoff import NoBackoff
            from redis.retry import Retry
        except ModuleNotFoundError:
            message = "RedisStore needs the package redis: install itbref with its `redis` extra"
            raise ModuleNotFoundError(message, name="redis") from None

        if not (isinstance(url, str) and isinstance(prefix, str)):
            raise TypeError("url and prefix must be strings")
        check_argument(timeout > 0, "timeout must be above zero")
        try:
            # With no retries: a second SET would take the first one's key for a replay.
            self._redis = redis.Redis.from_url(
                url,
                socket_timeout=timeout,
                socket_connect_timeout=timeout,
                retry=Retry(NoBackoff(), 0),
            )
        except ValueError:  # Its message may quote a part of a password.
            rule = (
                "the store's URL must be like redis://HOST:PORT/DB, rediss://HOST or unix:///PATH"
            )
            raise PuzzleArgumentError("argument", rule) from None
        self._prefix = prefix

        # When Redis drops what this object has seen, by a clock that cannot go back.
        self._ledger = Ledger()
        self._locks: dict[int, threading.Lock] = {}  # by process, as a fork may copy a held one

    @property
    def occupancy(self) -> int:
        """The number of ids held. This walks the database, so call it rarely."""
        pattern = re.sub(r"[*?[\\]", r"\\\g<0>", self._prefix) + "*"
        with self._refusing_on_failure():
            return len(set(self._redis.scan_iter(pattern, count=10_000)))

    def record(self, replay_id: bytes, expires: int, now: int, lifetime: int) -> bool:
        """See `Store.record`. The eviction policy can change, so each round trip reads it."""
        drop_time = int(time.monotonic()) + lifetime
        with self._refusing_on_failure(), self._redis.pipeline(transaction=False) as commands:
            commands.info("memory")
            commands.set(self._prefix + replay_id.hex(), expires, nx=True, ex=lifetime)
            memory, added = commands.execute()
        if memory.get("maxmemory_policy") != "noeviction":
            raise PuzzleError("unavailable", "Redis may evict; set maxmemory-policy to noeviction")

        with self._locks.setdefault(os.getpid(), threading.Lock()):
            self._ledger.drop(int(time.monotonic()))
            self._ledger.check(expires)
            self._ledger.entry(drop_time, expires)
        return bool(added)

    def close(self) -> None:
        """Close the connections. Using the store again opens new ones."""
        self._redis.close()

    @contextmanager
    def _refusing_on_failure(self) -> Iterator[None]:
        from redis import exceptions

        try:
            yield
        except exceptions.OutOfMemoryError as error:
            raise PuzzleError("busy", "Redis has reached its maxmemory") from error
        except exceptions.RedisError as error:
            raise PuzzleError("unavailable", f"Redis failed: {error}") from error

    def __repr__(self) -> str:
        return f"<RedisStore {self._prefix!r}>"
