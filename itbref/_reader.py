"""The file object that decrypts. It reports an end only when the pipeline has verified one."""

import io
import operator
import os
from collections.abc import Callable, Generator
from contextlib import suppress
from typing import Any

from ._buffers import (
    FileName,
    Pipeline,
    Source,
    after_failure,
    garbage_test,
    name_of,
    one_behind,
    read_fully,
)
from ._paths import blaming, descriptor_or_name
from .errors import DecryptionError

# The bytes at the beginning of a wire that tell it from any other. They hold the wrapper's nonce,
# and the stream's id, on which the tag of every record depends (Frozen 14.1).
IDENTITY_SIZE = 256


def open_reader(file: FileName | Source, decrypt: Pipeline) -> io.BufferedReader:
    """Return the plaintext of a path or a source as a file."""
    if isinstance(file, str | bytes | os.PathLike):
        with blaming(path := os.fsdecode(file)):
            own = open(descriptor_or_name(path), "rb")  # noqa: PTH123, SIM115
        return io.BufferedReader(DecryptingReader(own, decrypt, name_of(file), own.close))
    if not hasattr(file, "read"):
        raise TypeError("file must be a path, or a binary file that can be read")
    return io.BufferedReader(DecryptingReader(file, decrypt, name_of(file), lambda: None))


def position_of(source: Any) -> int | None:
    """Return where a source stands, if it can come back there."""
    with suppress(AttributeError, OSError):
        if source.seekable():
            return operator.index(source.tell())
    return None


class Pass:
    """One reading of a wire from its beginning. It must be the wire that earlier ones found."""

    def __init__(self, source: Source, identity: bytearray) -> None:
        self._source, self._identity, self._position = source, identity, 0

    def read(self, size: int) -> bytes:
        """Return the next `size` bytes, and fewer only at the end."""
        data = read_fully(self._source, size)
        start = self._position
        found = data[: max(IDENTITY_SIZE - start, 0)]
        known = self._identity[start : start + len(found)]
        if not found.startswith(known):
            raise DecryptionError("malformed", "the input has changed since it was first read")
        self._identity += found[len(known) :]
        self._position += len(data)
        return data


class DecryptingReader(io.RawIOBase):
    """The parts that the pipeline opens, one at a time. A failure is final.

    It has no `fileno`, through which a library would read the wire as if it were the plaintext.
    """

    mode = "rb"

    def __init__(
        self, source: Any, decrypt: Pipeline, name: str | bytes, close: Callable[[], None]
    ) -> None:
        self.name, self._source, self._decrypt, self._close_source = name, source, decrypt, close
        self._failure: BaseException | None = None
        self._identity, self._is_garbage = bytearray(), garbage_test(self)
        self._begin()
        self._origin = position_of(source)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self._origin is not None

    def tell(self) -> int:
        return self._part_start + self._part.tell()

    def readinto(self, buffer: Any, /) -> int:
        self._go_to(self.tell())
        return self._part.readinto(buffer)

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        """Decrypt up to a position or the end: from the beginning, if the position is behind."""
        if whence == os.SEEK_END:
            self._go_to(float("inf"))
        elif whence not in (os.SEEK_SET, os.SEEK_CUR):
            raise ValueError("whence must be 0, 1 or 2")
        self._go_to(max(offset if whence == os.SEEK_SET else self.tell() + offset, 0))
        return self.tell()

    def close(self) -> None:
        try:
            self._parts.close()
            self._part.close()
        finally:
            super().close()
            self._close_source()

    def _begin(self) -> None:
        # Someone who knows the length never asks for the end, so the last byte waits for it too.
        parts = self._decrypt(Pass(self._source, self._identity).read)
        self._parts: Generator[bytes, None, None] = one_behind(parts)
        self._part, self._part_start, self._part_end = io.BytesIO(), 0, 0

    def _go_to(self, position: float) -> None:
        """Stand at a byte that has been decrypted, or at the verified end."""
        # A generator that has raised says from then on that it has ended.
        if isinstance(self._failure, DecryptionError):
            raise self._failure.with_traceback(None)
        if self._failure is not None:
            raise after_failure("cannot be read further", self._failure)
        if self._is_garbage():
            raise OSError("an encrypted file that is being collected cannot be read further")
        try:
            if position < self._part_start:
                self._source.seek(self._origin)
                self._begin()
            while position >= self._part_end and (part := next(self._parts, None)) is not None:
                self._part = io.BytesIO(part)
                self._part_start, self._part_end = self._part_end, self._part_end + len(part)
            self._part.seek(int(min(position, self._part_end)) - self._part_start)
        except BaseException as error:
            self._failure = error
            raise
