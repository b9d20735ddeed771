"""Timing `Cipher.encrypt` and `Cipher.decrypt`."""

import os
import time
import timeit
import warnings
from collections.abc import Mapping
from typing import NamedTuple

from blake3 import blake3

from ..cipher import Cipher
from ..errors import BackendError, SecurityWarning
from ..key import Key
from ..reference.stages import Backend

KEY_BITS = 1024
NONCE_BITS = 512

MIB = 2**20
PROBE_SIZE = MIB // 16
FULL_SIZE = 16 * MIB


class Effort(NamedTuple):
    """How long to measure. A message is halved, from 16 MiB, until one run fits `seconds`."""

    seconds: float
    runs: int
    puzzle_runs: int = 1


QUICK = Effort(seconds=0.2, runs=3, puzzle_runs=5)
THOROUGH = Effort(seconds=1.5, runs=5, puzzle_runs=25)


class Speed(NamedTuple):
    """MB/s of plaintext, on messages of `size` bytes."""

    size: int
    encrypt: float
    decrypt: float


class Table(NamedTuple):
    """One backend's speeds under each named key, and the yardstick taken between its runs."""

    speeds: dict[str, Speed]
    yardstick: float


def rate(size: int, seconds: float) -> float:
    """Return millions of bytes a second."""
    return size / seconds / 1e6


def yardstick(data: memoryview) -> float:
    """Return the MB/s of the blake3 library on `data`, by which machines can be compared."""
    return rate(len(data), min(timeit.repeat(lambda: blake3(data).digest(), number=1, repeat=30)))


def round_trip(cipher: Cipher, data: bytes) -> tuple[float, float]:
    """Return the seconds to encrypt and to decrypt. A wrong result is an error, not a time."""
    start = time.perf_counter()
    wire = cipher.encrypt(data)
    middle = time.perf_counter()
    plaintext = cipher.decrypt(wire)
    end = time.perf_counter()
    if plaintext != data:
        raise BackendError(f"{cipher.backend} does not decrypt what it encrypts")
    return middle - start, end - middle


def table_key(revision: str, primitive: str) -> Key:
    """Return a key with no MAC and no outer layers."""
    with warnings.catch_warnings(action="ignore", category=SecurityWarning):
        return Key.generate(
            revision=revision,
            primitive=primitive,
            key_bits=KEY_BITS,
            nonce_bits=NONCE_BITS,
            mac=None,
        )


def message_size(cipher: Cipher, effort: Effort) -> int:
    """Return the size of message that the effort allows a cipher."""
    probe = min(round_trip(cipher, os.urandom(PROBE_SIZE)))
    size = FULL_SIZE
    while size > PROBE_SIZE and probe * size / PROBE_SIZE > effort.seconds:
        size //= 2
    return size


def measure(
    backend: Backend, keys: Mapping[str, Key], effort: Effort, alike: bool = False
) -> Table:
    """Return the best speeds on random data: if `alike`, all on the first key's size of message.

    The keys and the yardstick take turns, so that a slow spell of a shared machine spoils one run
    of each, and not every run of one.
    """
    data = memoryview(os.urandom(FULL_SIZE))
    ciphers = {name: Cipher(key, backend) for name, key in keys.items()}
    sizes = [message_size(cipher, effort) for cipher in ciphers.values()]
    speeds = {name: Speed(sizes[0 if alike else i], 0, 0) for i, name in enumerate(ciphers)}
    best_yardstick = 0.0
    for _ in range(effort.runs):
        for name, cipher in ciphers.items():
            best_yardstick = max(best_yardstick, yardstick(data[:MIB]))
            size, *best = speeds[name]
            rates = (rate(size, seconds) for seconds in round_trip(cipher, bytes(data[:size])))
            speeds[name] = Speed(size, *map(max, best, rates))
    return Table(speeds, best_yardstick)
