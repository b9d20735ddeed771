"""The nine ciphers of the outer layers (Session 3), with Derive (4) and Stream (5).

They share their names with the core's adapters, but are different functions.
"""

import hashlib
from abc import ABC, abstractmethod
from dataclasses import dataclass

from blake3 import blake3

from ..._lazy import Crypto
from ..notation import be, ceil_div, le, xor
from ..primitives import ADAPTERS, Adapter
from ..primitives.siphash import siphash24

MASTER_SIZES = range(32, 128 + 1)  # that a layer accepts (Session 2.1)


@dataclass(frozen=True)
class OuterCipher(ABC):
    """A cipher, with K, N and B in bytes."""

    name: str
    key_size: int
    nonce_size: int
    block_size: int
    max_blocks: int = 2**64  # of one keystream

    @property
    def master_size(self) -> int:
        """The bytes at the beginning of a master that Derive uses."""
        return min(self.key_size, 32)

    def derive(self, master: bytes, label: str, length: int) -> bytes:
        """Return Derive(name, master, label, length). Raises ValueError for a short master."""
        needed = self.master_size
        if len(master) < needed:
            raise ValueError(f"{self.name} needs a master of {needed} bytes or more")
        return self.expand(master[:needed], label.encode("ascii"), length)

    @abstractmethod
    def expand(self, key: bytes, label: bytes, length: int) -> bytes:
        """Return `length` bytes, derived from the beginning of a master."""

    @abstractmethod
    def block(self, key: bytes, nonce: bytes, j: int) -> bytes:
        """Return block j of Stream(name, key, nonce)."""

    def seed(self, key: bytes) -> bytes:
        """Return the second key that a cipher may work out from the first."""
        return b""


class ChaCha20(OuterCipher):
    """The one cipher that is not built on a PRF."""

    def expand(self, key: bytes, label: bytes, length: int) -> bytes:
        """The XChaCha20 keystream, with the label as its nonce."""
        if len(label) > 24:
            raise ValueError("chacha20 takes a label of at most 24 bytes")
        return Crypto.ChaCha20.new(key=key, nonce=label.ljust(24, b"\0")).encrypt(bytes(length))

    def block(self, key: bytes, nonce: bytes, j: int) -> bytes:
        """The block of RFC 8439."""
        cipher = Crypto.ChaCha20.new(key=key, nonce=nonce)
        cipher.seek(64 * j)
        return cipher.encrypt(bytes(64))


class PrfCipher(OuterCipher):
    """A PRF in counter mode, both to derive keys and as a keystream."""

    @abstractmethod
    def prf(self, key: bytes, message: bytes) -> bytes:
        """Return one block."""

    def expand(self, key: bytes, label: bytes, length: int) -> bytes:
        """The counter mode of NIST SP 800-108, with no context."""
        counters = range(1, ceil_div(length, self.block_size) + 1)
        blocks = (self.prf(key, be(i, 4) + label + b"\0" + be(8 * length, 4)) for i in counters)
        return b"".join(blocks)[:length]

    def block(self, key: bytes, nonce: bytes, j: int) -> bytes:
        return self.prf(key, nonce + le(j, 8))


class Aes(PrfCipher):
    """CMAC to derive keys, and plain AES-128-CTR as the keystream."""

    def prf(self, key: bytes, message: bytes) -> bytes:
        return Crypto.CMAC.new(key, message, ciphermod=Crypto.AES).digest()

    def block(self, key: bytes, nonce: bytes, j: int) -> bytes:
        counter = (int.from_bytes(nonce, "big") + j) % 2**128
        return Crypto.AES.new(key, Crypto.AES.MODE_ECB).encrypt(be(counter, 16))


class SipHash(PrfCipher):
    """SipHash-2-4 with 128 bits of output. The counter is XORed into the nonce."""

    def prf(self, key: bytes, message: bytes) -> bytes:
        return siphash24(b"", key, message)

    def block(self, key: bytes, nonce: bytes, j: int) -> bytes:
        return self.prf(key, nonce[:8] + xor(nonce[8:], le(j, 8)))


class Blake2b(PrfCipher):
    """BLAKE2b's keyed mode."""

    def prf(self, key: bytes, message: bytes) -> bytes:
        return hashlib.blake2b(message, key=key, digest_size=self.block_size).digest()


class Blake2s(PrfCipher):
    """BLAKE2s's keyed mode."""

    def prf(self, key: bytes, message: bytes) -> bytes:
        return hashlib.blake2s(message, key=key).digest()


class Blake3(PrfCipher):
    """BLAKE3's keyed hash."""

    def prf(self, key: bytes, message: bytes) -> bytes:
        return blake3(message, key=key).digest()


@dataclass(frozen=True, kw_only=True)
class Areion(PrfCipher):
    """The core's adapter, with the key as its fixed key."""

    adapter: Adapter
    stretcher: "Areion | None"  # makes a 64-byte key of a master's 32

    def seed(self, key: bytes) -> bytes:
        """A hash of the key (Session 3)."""
        return hashlib.sha512(f"itb hashprf {self.name} subkey".encode() + key).digest()[: len(key)]

    def prf(self, key: bytes, message: bytes) -> bytes:
        return self.adapter.hash(key, self.seed(key), message)

    def expand(self, key: bytes, label: bytes, length: int) -> bytes:
        if self.stretcher:
            key = self.stretcher.expand(key, b"kdf:areion512-key-stretch", 64)
        return super().expand(key, label, length)


def nine_ciphers(adapters: dict[str, Adapter], kind: type[Areion]) -> dict[str, OuterCipher]:
    """Return the table of Session 3, over a revision's Areion adapters."""

    def areion(name: str, stretcher: Areion | None = None) -> Areion:
        adapter = adapters[name]
        sizes = adapter.width, 16, adapter.width
        return kind(name, *sizes, adapter=adapter, stretcher=stretcher)

    ciphers = (
        Aes("aescmac", 16, 16, 16),
        SipHash("siphash24", 16, 16, 16),
        ChaCha20("chacha20", 32, 12, 64, max_blocks=2**32),
        Blake2b("blake2b256", 32, 16, 32),
        Blake2b("blake2b512", 32, 16, 64),
        Blake2s("blake2s", 32, 16, 32),
        Blake3("blake3", 32, 16, 32),
        areion("areion256"),
        areion("areion512", stretcher=areion("areion256")),
    )
    return {cipher.name: cipher for cipher in ciphers}


CIPHERS = nine_ciphers(ADAPTERS, Areion)
