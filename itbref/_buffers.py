"""Between the caller's buffers and files and the pipeline's byte views."""

import mmap
from contextlib import suppress
from typing import Protocol

from .reference.notation import Buffer
from .reference.workspace import plain_buffer

HUGE_PAGE = 2**21


class Source(Protocol):
    """A file open for reading bytes."""

    def read(self, size: int, /) -> bytes | None: ...


class Sink(Protocol):
    """A file open for writing bytes."""

    def write(self, data: bytes, /) -> object: ...


def byte_view(data: Buffer) -> memoryview:
    """Return any buffer as read-only bytes. Raises TypeError for what is not one, such as str."""
    view = memoryview(data)
    if not (view.c_contiguous and view.nbytes):
        view = memoryview(view.tobytes())
    return view.cast("B").toreadonly()


def read_fully(source: Source, size: int) -> bytes:
    """Read `size` bytes, or fewer only at the end. One read of a pipe may return less."""
    parts = []
    while size:
        part = source.read(size)
        if part is None:
            raise BlockingIOError("the source must be a blocking file")
        if isinstance(part, str):
            raise TypeError("the source must be opened in binary mode")
        if not part:
            break
        parts.append(part)
        size -= len(part)
    return b"".join(parts)


def write_fully(sink: Sink, data: Buffer) -> None:
    """Write all of `data`. The sink gets a copy, which it may keep, and may take only a part."""
    rest = bytes(data)
    while rest:
        written = sink.write(rest)
        rest = rest[written:] if isinstance(written, int) else b""


def allocate(size: int) -> memoryview:
    """Return at least `size` new bytes.

    Touching fresh 4 KiB pages costs as much as a fast stage, so large buffers ask for huge ones.
    """
    if size < HUGE_PAGE or not hasattr(mmap, "MADV_HUGEPAGE"):
        return plain_buffer(size)
    pages = mmap.mmap(-1, size + -size % HUGE_PAGE + HUGE_PAGE, flags=mmap.MAP_PRIVATE)
    with suppress(OSError):  # It is only advice, which a kernel may not know.
        pages.madvise(mmap.MADV_HUGEPAGE)
    return memoryview(pages)
