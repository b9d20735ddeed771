"""Timing `Cipher.encrypt` and `Cipher.decrypt`."""

import os
import time
import timeit
import warnings
from collections.abc import Iterable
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
    """One backend's speeds by primitive, and the yardstick taken between its runs."""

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


def prepare(backend: Backend, primitive: str, effort: Effort) -> tuple[Cipher, int]:
    """Return a cipher with no MAC, and the size of message that the effort allows it."""
    with warnings.catch_warnings(action="ignore", category=SecurityWarning):
        key = Key.generate(
            revision="interlocked",
            primitive=primitive,
            key_bits=KEY_BITS,
            nonce_bits=NONCE_BITS,
            mac=None,
        )
    cipher = Cipher(key, backend)

    probe = min(round_trip(cipher, os.urandom(PROBE_SIZE)))
    size = FULL_SIZE
    while size > PROBE_SIZE and probe * size / PROBE_SIZE > effort.seconds:
        size //= 2
    return cipher, size


def measure(backend: Backend, primitives: Iterable[str], effort: Effort) -> Table:
    """Return the best speeds on random data.

    The primitives and the yardstick take turns, so that a slow spell of a shared machine spoils
    one run of each, and not every run of one.
    """
    data = memoryview(os.urandom(FULL_SIZE))
    jobs = {primitive: prepare(backend, primitive, effort) for primitive in primitives}
    speeds = {primitive: Speed(size, 0, 0) for primitive, (_, size) in jobs.items()}
    best_yardstick = 0.0
    for _ in range(effort.runs):
        for primitive, (cipher, size) in jobs.items():
            best_yardstick = max(best_yardstick, yardstick(data[:MIB]))
            encrypt, decrypt = (
                rate(size, seconds) for seconds in round_trip(cipher, bytes(data[:size]))
            )
            best = speeds[primitive]
            speeds[primitive] = Speed(size, max(best.encrypt, encrypt), max(best.decrypt, decrypt))
    return Table(speeds, best_yardstick)
