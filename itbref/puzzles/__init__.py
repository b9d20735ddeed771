"""Client puzzles: a `Gate` for the server, and `solve` and `mint` for the client.

docs/puzzles.md is the manual, and docs/spec/puzzles.md defines every byte.
"""

from ..errors import PuzzleError, PuzzleReason
from .beacons import fingerprint
from .client import mint, solve
from .gate import Gate
from .master import generate_master, load_master, save_master
from .messages import Message, inspect
from .primes import PLAIN_PRIMES, PROTH_PRIMES, Bits, Family, Scheme, prime_id
from .redis_store import AsyncRedisStore, RedisStore
from .sqlite_store import SqliteStore
from .stores import AsyncStore, MemoryStore, NoReplayProtection, Store

__all__ = [
    "PLAIN_PRIMES",
    "PROTH_PRIMES",
    "AsyncRedisStore",
    "AsyncStore",
    "Bits",
    "Family",
    "Gate",
    "MemoryStore",
    "Message",
    "NoReplayProtection",
    "PuzzleError",
    "PuzzleReason",
    "RedisStore",
    "Scheme",
    "SqliteStore",
    "Store",
    "fingerprint",
    "generate_master",
    "inspect",
    "load_master",
    "mint",
    "prime_id",
    "save_master",
    "solve",
]
