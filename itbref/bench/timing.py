"""Timing round trips. A wrong result is an error, not a time."""

import os
import time
import warnings
from collections.abc import Callable
from functools import lru_cache
from typing import Any, Protocol

from .._keyfile.generate import with_new_secrets
from ..errors import BackendError, SecurityWarning
from ..key import Key, insides
from .plan import MIB, SHORT_MESSAGE, Effort

PROBE_SIZE = MIB // 16
MOST_SHRINKAGE = 64
SLUGGISH = 0.05  # seconds for a short message: a hundred times as long as in C


class Timed(Protocol):
    """A `Cipher`, or something that is compared with one."""

    @property
    def backend(self) -> str: ...

    def encrypt(self, data: bytes, /) -> bytes: ...

    def decrypt(self, wire: bytes, /) -> bytes: ...


def rate(size: int, seconds: float) -> float:
    """Return millions of bytes a second."""
    return size / seconds / 1e6


@lru_cache(maxsize=8)
def random_message(size: int) -> bytes:
    """Return random bytes, which all the cases of that size share."""
    return os.urandom(size)


def throwaway_key(**settings: Any) -> Key:
    """Return a new key with no warning that it is weak, and no wrapper unless one is asked for."""
    with warnings.catch_warnings(action="ignore", category=SecurityWarning):
        settings.setdefault("wrapper", None)
        return Key.generate(**settings)


def twin(key: Key) -> Key:
    """Return a new key with the same settings, so that a saved failure holds no user's secret."""
    blob = insides(key)
    return Key(blob._replace(session=with_new_secrets(blob.session)))


def insist(holds: bool, backend: str, what: str = "does not decrypt what it encrypts") -> None:
    """Stop at a wrong result."""
    if not holds:
        raise BackendError(f"{backend} {what}")


def round_trips(
    cipher: Timed, data: bytes, count: int = 1, inspect: Callable[[bytes], None] | None = None
) -> dict[str, float]:
    """Return the mean seconds to encrypt and to decrypt. `inspect` sees each wire, untimed."""
    encrypting = decrypting = 0.0
    for _ in range(count):
        start = time.perf_counter()
        wire = cipher.encrypt(data)
        middle = time.perf_counter()
        plaintext = cipher.decrypt(wire)
        end = time.perf_counter()
        insist(plaintext == data, cipher.backend)
        if inspect:
            inspect(wire)
        del wire, plaintext  # Else the next call is charged for freeing them.
        encrypting, decrypting = encrypting + middle - start, decrypting + end - middle
    return {"encrypt": encrypting / count, "decrypt": decrypting / count}


def seconds_per_byte(cipher: Timed, size: int = PROBE_SIZE) -> float:
    """Estimate the cost of either direction."""
    return min(round_trips(cipher, random_message(size)).values()) / size


def is_sluggish(cipher: Timed) -> bool:
    """Return whether a backend is about as slow as the reference."""
    return seconds_per_byte(cipher, SHORT_MESSAGE) * SHORT_MESSAGE > SLUGGISH


def shrinkage(cipher: Timed, effort: Effort) -> int:
    """Return the power of two that brings 16 MiB within the time that the effort allows a call."""
    shrink = effort.shrink
    if is_sluggish(cipher):  # Even the probe would take a minute.
        return max(shrink, MOST_SHRINKAGE)
    seconds = 16 * MIB * min(seconds_per_byte(cipher, PROBE_SIZE // shrink) for _ in range(2))
    while seconds / shrink > effort.seconds and shrink < MOST_SHRINKAGE:
        shrink *= 2
    return shrink
