"""Timing `Cipher.encrypt` and `Cipher.decrypt`."""

import os
import time
import timeit
import warnings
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


QUICK = Effort(seconds=0.2, runs=3)
THOROUGH = Effort(seconds=1.5, runs=7)


class Speed(NamedTuple):
    """MB/s of plaintext, on messages of `size` bytes."""

    size: int
    encrypt: float
    decrypt: float


def rate(size: int, seconds: float) -> float:
    """Return millions of bytes a second."""
    return size / seconds / 1e6


def yardstick() -> float:
    """Return the MB/s of the blake3 library on 1 MiB, by which machines can be compared."""
    data = os.urandom(MIB)
    return rate(MIB, min(timeit.repeat(lambda: blake3(data).digest(), number=1, repeat=300)))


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


def measure(backend: Backend, primitive: str, effort: Effort) -> Speed:
    """Return the best speed in each direction, on random data and with no MAC."""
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

    data = os.urandom(size)
    encrypting, decrypting = zip(
        *(round_trip(cipher, data) for _ in range(effort.runs)), strict=True
    )
    return Speed(size, rate(size, min(encrypting)), rate(size, min(decrypting)))
