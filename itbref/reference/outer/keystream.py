"""XORing a keystream into a buffer: the one bulk stage of the outer layers (Session 5)."""

from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import NamedTuple

from ...errors import TooLargeError
from .ciphers import OuterCipher


class Stripes(NamedTuple):
    """Some of a keystream's bytes: `width` of them from `start`, and so on in every `period`."""

    start: int
    width: int
    period: int

    def covers(self, x: int) -> bool:
        """Return whether byte x is one of them."""
        return (x - self.start) % self.period < self.width


EVERY_BYTE = Stripes(0, 2**30, 2**30)


@dataclass(frozen=True)
class Keystream:
    """Stream(name, key, nonce). Raises ValueError for a key or nonce of the wrong size."""

    cipher: OuterCipher
    key: bytes = field(repr=False)
    nonce: bytes

    def __post_init__(self) -> None:
        sizes = self.cipher.key_size, self.cipher.nonce_size
        if (len(self.key), len(self.nonce)) != sizes:
            raise ValueError(f"{self.cipher.name} takes a key and a nonce of {sizes} bytes")

    def check_span(self, position: int, size: int) -> None:
        """Refuse to go past the last block, where the counter would repeat."""
        limit = min(self.cipher.max_blocks * self.cipher.block_size, 2**63)
        if not 0 <= position <= limit - size:
            raise TooLargeError(f"a {self.cipher.name} keystream ends after {limit} bytes")


def xor_keystream(stream: Keystream, stripes: Stripes, position: int, buffer: memoryview) -> None:
    """XOR byte `position` + i of the keystream into `buffer[i]`, wherever the stripes cover it."""
    stream.check_span(position, len(buffer))
    block = lru_cache(maxsize=1)(partial(stream.cipher.block, stream.key, stream.nonce))
    for i in range(len(buffer)):
        if stripes.covers(position + i):
            j, within = divmod(position + i, stream.cipher.block_size)
            buffer[i] ^= block(j)[within]
