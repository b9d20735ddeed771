"""Encrypting and decrypting buffers and files."""

import io
import operator
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, BinaryIO, Literal, cast, get_args, overload

from ._buffers import (
    AnyBuffer,
    FileName,
    Pipeline,
    Sink,
    Source,
    borrowed,
    clear_frames,
    fill,
    read_fully,
    writable,
    write_fully,
)
from ._keyfile.blob import MESSAGE_MODES
from ._lazy import LazyModule
from .backend.memory import allocate, join, may_overlap
from .backend.selection import lasting_name, select
from .backend.selftest import used_by
from .errors import DecryptionError, KeyFileError
from .key import Key, insides
from .reference import sizes
from .reference.notation import Buffer
from .reference.randomness import SystemRandom
from .reference.reading import Read
from .reference.settings import MAX_PLAINTEXT
from .reference.stages import Backend
from .reference.workspace import Stages

if TYPE_CHECKING:
    from . import _reader, _writer
else:
    _reader, _writer = LazyModule("itbref._reader"), LazyModule("itbref._writer")

ReadMode = Literal["r", "rb"]
WriteMode = Literal["w", "wb", "x", "xb"]


class Cipher:
    """A key on a backend. Threads may share it, and it can be pickled for other processes.

    Between calls it keeps only its scratch memory, about four times the largest record so far.

    `backend` is a name, `auto`, MODULE:CLASS or a `Backend` object; None reads ITBREF_BACKEND.
    `threads` is the most that one call of a C backend uses; None reads ITBREF_THREADS, and then
    takes every usable CPU. `desync=False` turns off Layers I and II of `frozen`, in container modes
    1 and 2. The key does not record it, so sender and receiver must agree.

    Raises BackendError if the backend cannot run here, and KeyFileError for a `blob-only` key.
    """

    # Assigning a setting could change nothing, so it raises.
    __slots__ = ("__weakref__", "_arguments", "_backend", "_idle", "_key", "_session")

    def __init__(
        self,
        key: Key,
        backend: str | Backend | None = None,
        threads: int | None = None,
        desync: bool = True,
    ) -> None:
        if not isinstance(key, Key):
            raise TypeError("key must be an itbref.Key")
        if type(desync) is not bool:
            raise TypeError("desync must be True or False")
        self._key = key
        self._session = insides(key).usable_session()
        if not desync:
            self._session = replace(self._session, core=replace(self._session.core, desync=False))
        self._backend = select(backend, threads, used_by(self._session))
        self._idle: deque[Stages] = deque(maxlen=1)
        if backend is None or isinstance(backend, str):
            backend = lasting_name(backend, self.backend)
        self._arguments = key, backend, threads, desync

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), self._arguments

    def __repr__(self) -> str:
        return f"<Cipher {self._key!r} on {self.backend}>"

    @property
    def backend(self) -> str:
        """The name of the backend in use."""
        return self._backend.name

    def encrypt(self, data: AnyBuffer) -> bytes:
        """Return the encryption of any buffer, even an empty one.

        Raises ValueError for more than 64 MiB under a `locksoup` key, which has no streams.
        """
        with borrowed(data) as (read, size):
            # A wire is about 8/7 of its plaintext, and a little more for each record.
            return join(self._seal(read, self._chunk_size(size)), size * 7 // 6)

    def decrypt(self, wire: AnyBuffer) -> bytes:
        """Return the plaintext, or raise DecryptionError."""
        with borrowed(wire) as (read, size):
            return join(self._open(read), size * 7 // 8)

    def wire_size(self, length: int, *, stream: bool = False) -> int:
        """Return the size of what `encrypt` makes of `length` bytes.

        It is exact in `frozen`. In the older revisions the size depends on the content, and this is
        the most that it can be. `stream=True` answers for `encrypt_stream` and `open`, which differ
        only under a key of a `singlemsg` mode. Raises ValueError for a length past the limits.
        """
        if (length := operator.index(length)) < 0:
            raise ValueError("length must not be negative")
        return sizes.file_size(self._session, length, self._chunk_size(None if stream else length))

    def encrypt_into(self, data: AnyBuffer, out: AnyBuffer) -> int:
        """Put the encryption of `data` at the beginning of `out`, and return its size.

        Raises ValueError, with nothing written, if `out` is smaller than `wire_size` says.
        """
        with memoryview(data) as given, writable(out) as room:
            if len(room) < (needed := self.wire_size(given.nbytes)):
                raise ValueError(f"out is too small: it has {len(room)} bytes, and needs {needed}")
            return run_into(
                partial(self._seal, chunk_size=self._chunk_size(given.nbytes)), given, room
            )

    def decrypt_into(self, wire: AnyBuffer, out: AnyBuffer) -> int:
        """Put the plaintext at the beginning of `out`, and return its size.

        Raises DecryptionError, or ValueError if `out` is too small; the wire's own size is always
        enough. After any error, `out` holds none of the plaintext.
        """
        with memoryview(wire) as given, writable(out) as room:
            return run_into(self._open, given, room)

    def encrypt_stream(self, source: Source, sink: Sink) -> None:
        """Encrypt a binary file to its end, in memory bounded by the key's chunk size.

        Under a `locksoup` key it is one message, held whole: see `encrypt`.
        """
        for part in self._seal(partial(read_fully, source), self._chunk_size()):
            write_fully(sink, part)

    def decrypt_stream(self, source: Source, sink: Sink) -> None:
        """Decrypt a binary file to its end, one record in memory at a time.

        Each record is written as soon as it opens, so `sink` may hold the beginning of the
        plaintext when DecryptionError is raised. The output is whole only if this returns.
        """
        for part in self._open(partial(read_fully, source)):
            write_fully(sink, part)

    @overload
    def open(self, file: FileName | Source, mode: ReadMode = "rb") -> io.BufferedReader: ...

    @overload
    def open(self, file: FileName | Sink, mode: WriteMode) -> BinaryIO: ...

    def open(self, file: FileName | Source | Sink, mode: ReadMode | WriteMode = "rb") -> BinaryIO:
        """Return a binary file object over a path or a file, as `gzip.open` does (docs/usage.md).

        A reader raises DecryptionError where it finds damage, and reports only an end that it has
        verified. A writer finishes its file when it is closed or its `with` block ends. After an
        exception, or if it is never closed, what it wrote does not decrypt. A file that is passed
        in is left open. Under a key with no MAC, a reader cannot tell that a file was altered.
        """
        if mode in get_args(ReadMode):
            return _reader.open_reader(cast("FileName | Source", file), self._open)
        if mode not in get_args(WriteMode):
            raise ValueError(
                f"mode must be 'rb', 'wb' or 'xb', not {mode!r}: nothing can follow a wire's final"
                " record, and for text there is io.TextIOWrapper"
            )
        chunk_size = self._chunk_size()
        seal = partial(self._seal, chunk_size=chunk_size)
        ahead = sizes.read_ahead(self._session, chunk_size)
        writer = _writer.EncryptingWriter(cast("FileName | Sink", file), "x" in mode, seal, ahead)
        return cast(BinaryIO, writer)

    def _chunk_size(self, length: int | None = None) -> int:
        """Return the plaintext in each record of a stream, or of a buffer of this length."""
        # Upstream's message call makes one record of whatever fits in one (Session 1).
        single = self._key.mode in MESSAGE_MODES and not self._session.parallax
        if single and length is not None and length <= MAX_PLAINTEXT:
            return MAX_PLAINTEXT
        chunk_size = self._key.chunk_size
        if chunk_size > MAX_PLAINTEXT and self._session.core.revision.has_streams:
            raise KeyFileError(f"p.chunk: a record holds at most {MAX_PLAINTEXT} bytes")
        return chunk_size

    def _seal(self, read: Read, chunk_size: int) -> Iterator[Buffer]:
        backend = self._backend
        random = SystemRandom(partial(backend.keystream, backend.noise_cipher))
        with self._stages() as stages:
            yield from self._session.seal(read, chunk_size, random, stages)

    def _open(self, read: Read) -> Iterator[Buffer]:
        try:
            with self._stages() as stages:
                yield from self._session.open(read, stages)
        except DecryptionError as error:
            if not insides(self._key).names_revision:
                error.hint = (
                    f"the key names no revision and was read as {self._key.revision};"
                    " for a file of another, use --revision (in Python, revision=)"
                )
            raise

    @contextmanager
    def _stages(self) -> Iterator[Stages]:
        """Lend the idle buffers, or new ones. Only a call that succeeds gives them back."""
        try:
            stages = self._idle.pop()
        except IndexError:
            stages = Stages(self._backend, allocate)
        try:
            yield stages
        except BaseException as error:
            # Before Python 3.13, collecting a view that is still lent to C can crash, and it takes
            # only a caller who keeps the error in a variable to put those frames in a cycle.
            clear_frames(error, of="itbref.backend")
            raise
        self._idle.append(stages)


def run_into(pipeline: Pipeline, given: memoryview, room: memoryview) -> int:
    """Fill `room` with what the pipeline makes of `given`, and return its size."""
    with borrowed(given) as (read, size):
        # The output must not overwrite input that is still to be read. Scattered input is a copy.
        if given.c_contiguous and may_overlap(given, room):
            return fill(room, iter([join(pipeline(read), size)]))
        return fill(room, pipeline(read))
