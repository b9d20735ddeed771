"""What a store asks of Redis, through a blocking client or an `async` one (Puzzles 8.3, 8.5)."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ..errors import PuzzleError, PuzzleReason
from . import redis_scripts
from .stores import DROPPED, OLDER_THAN_LOSS, Answer, Entry
from .waiting import Caller

LEDGER = "ledger"  # after the prefix, where every other key has an id in hexadecimal
SCANNED = 10_000  # keys in one round trip

# By the status of a whole call, or by the verdict on one solution.
REFUSALS: dict[bytes, tuple[PuzzleReason, str]] = {
    b"evicting": ("unavailable", "Redis may evict; set maxmemory-policy to noeviction"),
    b"replica": ("unavailable", "this Redis is a replica; name its master"),
    b"lost": ("unavailable", "Redis was replaced during the call"),
    b"dropped": ("expired", DROPPED),
    b"older": ("expired", OLDER_THAN_LOSS),
}

WRITING = {"zadd", "zremrangebyscore"}  # A server that has ever held a ledger has run both.
ERASING = {
    *("flushall", "flushdb", "swapdb", "del", "unlink", "move", "migrate", "rename", "renamenx"),
    *("expire", "expireat", "pexpire", "pexpireat", "restore", "copy", "zrem", "zremrangebyrank"),
    *("zremrangebylex", "zpopmin", "zpopmax", "bzpopmin", "bzpopmax", "zmpop", "bzmpop"),
}
RESETTING = ("config|resetstat", "config")  # Before Redis 7, all of CONFIG is counted as one.


class Seen(NamedTuple):
    """What a reply told of the server."""

    server: bytes = b""  # changes with a restart or a failover
    writes: bytes = b""  # changes whenever any store writes
    newest: bytes = b"-1"  # the latest issue time of a solution that any store has recorded


class Calls:
    """The keys of one prefix, and what is known of their server."""

    def __init__(self, prefix: str, call: Caller) -> None:
        self.prefix, self._call, self._seen = prefix, call, Seen()

    async def count(self, client: Any) -> int:
        """Return the number of ids held."""
        pattern = re.sub(r"[*?[\\]", r"\\\g<0>", self.prefix) + "[0-9a-f]*"
        cursor, keys = 0, set[bytes]()
        while True:
            cursor, some = await self._call(client.scan, cursor, pattern, SCANNED)
            keys.update(some)
            if not cursor:
                return len(keys)

    async def record(
        self, client: Any, entries: Sequence[Entry], now: int, clock: Callable[[], float]
    ) -> list[Answer]:
        """Record a batch in one round trip, but for the first call after a loss."""
        cutoff = min(now, *(e.expires - e.lifetime for e in entries))  # now, less `max_skew`
        keys = [self.prefix + LEDGER, *(self.prefix + e.replay_id.hex() for e in entries)]
        fields = ["" if field is None else field for entry in entries for field in entry]
        seen = self._seen
        script = redis_scripts.RECORD, len(keys), *keys, cutoff, seen.server, seen.newest

        status, *found = await self._call(client.eval, *script, "", "", *fields)
        if status == b"lost":
            floor = await self._time_of_loss(client, seen, Seen(*found[:-1]), clock)
            status, *found = await self._call(client.eval, *script, found[0], floor, *fields)
        if status != b"done":
            raise PuzzleError(*REFUSALS[status])
        self._seen = Seen(*found[:-1])
        return [PuzzleError(*REFUSALS[v]) if v in REFUSALS else v == b"added" for v in found[-1]]

    async def _time_of_loss(
        self, client: Any, before: Seen, after: Seen, clock: Callable[[], float]
    ) -> float:
        """Return a time after which no solution was issued that this server's ledger could lack."""
        newest = float(before.newest)
        if (before.server, before.writes) == (after.server, after.writes):
            return newest  # Nobody has recorded anything since this store did.

        start, info = await self._time_of_start(client, clock), await self._call(client.info, "all")
        ran = {name.removeprefix("cmdstat_") for name in info if name.startswith("cmdstat_")}
        erased = ran >= WRITING and (info["evicted_keys"] > 0 or not ran.isdisjoint(ERASING))
        promoted = info["second_repl_offset"] != -1
        if erased or promoted or start < newest or not ran.isdisjoint(RESETTING):
            return clock()  # The loss may have come after the start, and Redis does not tell when.
        return start

    async def _time_of_start(self, client: Any, clock: Callable[[], float]) -> float:
        """Return when the server started, by the gate's clock."""
        asked = clock()
        reply = await self._call(client.eval, redis_scripts.UPTIME, 0)
        answered = clock()
        now, uptime = (int(microseconds) / 1e6 for microseconds in reply)
        # If the two clocks agree, no delay counts. If not, a delay errs towards a later start.
        return (now if asked <= now <= answered else answered) - uptime
