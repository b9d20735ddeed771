"""Encrypting and decrypting buffers and files."""

import io
from collections.abc import Iterable, Iterator
from functools import partial

from ._buffers import Sink, Source, allocate, byte_view, read_fully, write_fully
from .backend.selection import select
from .errors import KeyFileError
from .key import Key
from .reference import stream
from .reference.key import MAX_PLAINTEXT
from .reference.notation import Buffer
from .reference.randomness import SystemRandom
from .reference.record import Read
from .reference.stages import Backend
from .reference.workspace import Workspace


class Cipher:
    """A key on a backend. It keeps no state between calls, so threads may share it.

    `backend` is a name, `auto` or a `Backend` object; None reads ITBREF_BACKEND. `threads` is
    the most that one call of a C backend uses; None reads ITBREF_THREADS, and then takes every
    usable CPU. `desync` can be turned off only in a revision that has those layers, which
    `interlocked` has not.

    Raises BackendError if the backend cannot run here, and KeyFileError for a `blob-only` key.
    """

    def __init__(
        self,
        key: Key,
        backend: str | Backend | None = None,
        threads: int | None = None,
        desync: bool = True,
    ) -> None:
        if not isinstance(key, Key):
            raise TypeError("key must be an itbref.Key")
        if key.mode == "blob-only":
            raise KeyFileError("p.mode: a blob-only key can neither encrypt nor decrypt")
        if not desync:
            raise ValueError(f"the {key.revision} revision has no desync layers to turn off")
        self._key = key
        self._backend = select(backend, threads)

    def __repr__(self) -> str:
        return f"<Cipher {self._key!r} on {self.backend}>"

    @property
    def backend(self) -> str:
        """The name of the backend in use."""
        return self._backend.name

    def encrypt(self, data: Buffer) -> bytes:
        """Return the encryption of any buffer, even an empty one."""
        view = byte_view(data)
        # Upstream's message call makes one record of whatever fits in one (Session 1).
        whole = self._key.mode.startswith("singlemsg") and len(view) <= MAX_PLAINTEXT
        chunk_size = MAX_PLAINTEXT if whole else self._key.chunk_size
        return _join(self._seal(stream.reader(view), chunk_size))

    def decrypt(self, wire: Buffer) -> bytes:
        """Return the plaintext, or raise DecryptionError."""
        return _join(self._open(stream.reader(byte_view(wire))))

    def encrypt_stream(self, source: Source, sink: Sink) -> None:
        """Encrypt a binary file to its end, in memory bounded by the key's chunk size."""
        for part in self._seal(partial(read_fully, source), self._key.chunk_size):
            write_fully(sink, part)

    def decrypt_stream(self, source: Source, sink: Sink) -> None:
        """Decrypt a binary file to its end, one record in memory at a time.

        Each record is written as soon as it opens, so `sink` may hold the beginning of the
        plaintext when DecryptionError is raised. The output is whole only if this returns.
        """
        for part in self._open(partial(read_fully, source)):
            write_fully(sink, part)

    def _seal(self, read: Read, chunk_size: int) -> Iterator[Buffer]:
        if chunk_size > MAX_PLAINTEXT:
            raise KeyFileError(f"p.chunk: a record holds at most {MAX_PLAINTEXT} bytes")
        backend = self._backend
        random = SystemRandom(partial(backend.keystream, backend.noise_cipher))
        return stream.seal_stream(
            self._key._core,
            read,
            chunk_size,
            random=random,
            backend=backend,
            space=Workspace(allocate),
        )

    def _open(self, read: Read) -> Iterator[Buffer]:
        return stream.open_stream(
            self._key._core, read, backend=self._backend, space=Workspace(allocate)
        )


def _join(parts: Iterable[Buffer]) -> bytes:
    """Concatenate views, each of which is overwritten when the next is made."""
    joined = io.BytesIO()
    joined.writelines(parts)
    return joined.getvalue()
