"""Keys: making, saving and loading them."""

from __future__ import annotations

import os
import warnings
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TypeVar

from . import _blob
from ._files import create_private
from .errors import SecurityWarning
from .reference.chainhash import Seed
from .reference.key import BARRIER_FILLS, MAX_PLAINTEXT, NONCE_BITS, CoreKey, Seeds, seed_sizes
from .reference.macs import MACS, Mac
from .reference.primitives import Adapter
from .reference.revisions import REVISIONS, Revision

_T = TypeVar("_T", str, int)


class Key:
    """Eight seeds, an optional MAC key and their parameters. It cannot be changed.

    Make one with `generate`, `load` or `from_json`.
    """

    def __init__(self, blob: _blob.Blob) -> None:
        self._blob = blob
        self._core = blob.core

    @classmethod
    def generate(
        cls,
        *,
        revision: str = "interlocked",
        primitive: str | Sequence[str] = "areion512",
        key_bits: int = 1024,
        nonce_bits: int = 512,
        mac: str | None = "hmac-blake3",
        chunk_size: int = 4 * 2**20,
        barrier_fill: int = 1,
    ) -> Key:
        """Return a new random key.

        `primitive` is one name, or eight of one width for the seeds noise, lock, data1 to data3
        and start1 to start3. Raises TypeError or ValueError for a wrong argument, and emits
        SecurityWarning for each weak choice.
        """
        rules = _revision(revision)
        adapters = _adapters(rules, primitive)
        _one_of("key_bits", key_bits, seed_sizes(adapters[0].width))
        _one_of("nonce_bits", nonce_bits, NONCE_BITS)
        _one_of("barrier_fill", barrier_fill, BARRIER_FILLS)
        if type(chunk_size) is not int:
            raise TypeError("chunk_size must be of type int")
        if not 1 <= chunk_size <= MAX_PLAINTEXT:
            raise ValueError(f"chunk_size must be from 1 to {MAX_PLAINTEXT}")

        seeds = Seeds(
            *(Seed(a, os.urandom(a.key_size), os.urandom(key_bits // 8)) for a in adapters)
        )
        keyed_mac = None if mac is None else Mac(_one_of("mac", mac, MACS), os.urandom(32))
        core = CoreKey(rules, seeds, keyed_mac, nonce_bits, barrier_fill)
        for weakness in _weaknesses(core):
            warnings.warn(weakness, SecurityWarning, stacklevel=2)

        mode = "streaming-aead" if keyed_mac else "streaming-noaead"
        return cls(_blob.Blob(core, mode, _blob.LABEL_PREFIX + rules.name, chunk_size))

    @classmethod
    def from_json(cls, text: str | bytes, revision: str | None = None) -> Key:
        """Read a key file's content. Raises KeyFileError, which names the field at fault.

        `revision` is needed only for a key that itbref did not make, which does not name its own.
        """
        if not isinstance(text, str | bytes | bytearray):
            raise TypeError("a key's JSON must be str or bytes")
        return cls(_blob.parse(text, None if revision is None else _revision(revision)))

    @classmethod
    def load(cls, path: str | os.PathLike[str], revision: str | None = None) -> Key:
        """Read a key file. Raises KeyFileError as `from_json` does, or OSError."""
        with Path(path).open("rb") as file:
            return cls.from_json(file.read(_blob.MAX_SIZE + 1), revision)

    def to_json(self) -> str:
        """Return the key file's content, secrets included."""
        return _blob.serialise(self._blob)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a new file that only its owner can read. Raises FileExistsError if one is there."""
        create_private(path, self.to_json().encode())

    @property
    def revision(self) -> str:
        """The revision of the wire that this key writes and reads."""
        return self._core.revision.name

    @property
    def primitives(self) -> tuple[str, ...]:
        """The primitive of each of the eight seeds."""
        return tuple(seed.adapter.name for seed in self._core.seeds)

    @property
    def key_bits(self) -> int:
        """The size of each seed."""
        return self._core.seeds.noise.bits

    @property
    def nonce_bits(self) -> int:
        """The size of each nonce."""
        return self._core.nonce_bits

    @property
    def mac(self) -> str | None:
        """The name of the MAC. This, and not `mode`, decides whether wires are authenticated."""
        return self._core.mac.name if self._core.mac else None

    @property
    def barrier_fill(self) -> int:
        """The pixels added to a container's side."""
        return self._core.barrier_fill

    @property
    def chunk_size(self) -> int:
        """The bytes of plaintext in each record of a stream."""
        return self._blob.chunk_size

    @property
    def mode(self) -> str:
        """The key file's mode, such as `streaming-aead`."""
        return self._blob.mode

    @property
    def label(self) -> str:
        """The key file's free text. In keys made here it names the revision."""
        return self._blob.label

    def __repr__(self) -> str:
        primitives = "+".join(dict.fromkeys(self.primitives))
        return f"<Key {self.revision} {primitives} {self.key_bits} bits, mac={self.mac}>"


def _one_of(argument: str, value: _T, allowed: Collection[_T]) -> _T:
    """Return the allowed value that `value` spells, in any letter case."""
    kind = type(next(iter(allowed)))
    if not isinstance(value, kind) or isinstance(value, bool):
        raise TypeError(f"{argument} must be of type {kind.__name__}")
    value = value.lower() if isinstance(value, str) else value
    if value not in allowed:
        raise ValueError(f"{argument} must be one of {', '.join(map(str, allowed))}; not {value!r}")
    return value


def _revision(name: str) -> Revision:
    return REVISIONS[_one_of("revision", name, REVISIONS)]


def _adapters(revision: Revision, primitive: str | Sequence[str]) -> list[Adapter]:
    names = [primitive] * 8 if isinstance(primitive, str) else primitive
    if not isinstance(names, Sequence):
        raise TypeError("primitive must be a name or a sequence of names")
    if len(names) != 8:
        raise ValueError("primitive must be one name, or eight")
    adapters = [revision.adapters[_one_of("primitive", name, revision.adapters)] for name in names]
    if len({adapter.width for adapter in adapters}) > 1:
        raise ValueError("the eight primitives must have the same width")
    return adapters


def _weaknesses(core: CoreKey) -> list[str]:
    """Return what is at stake, in one line for each weak choice."""
    found = [core.revision.weakness] if core.revision.weakness else []
    if any(seed.adapter.name == "aesitb128" for seed in core.seeds):
        found.append("aesitb128 is not a PRF: one full output of a call gives away its seed")
    if core.mac is None:
        found.append("with no MAC, a file can be altered, reordered or cut short without any error")
    return found
