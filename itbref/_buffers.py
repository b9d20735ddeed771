"""Between the caller's buffers and files and the pipeline's byte views."""

import io
import mmap
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Protocol

from .backend import extension
from .errors import Error
from .reference.notation import Buffer
from .reference.workspace import plain_buffer

HUGE_PAGE = 2**21


class Source(Protocol):
    """A file open for reading bytes."""

    def read(self, size: int, /) -> bytes | None: ...


class Sink(Protocol):
    """A file open for writing bytes."""

    def write(self, data: bytes, /) -> object: ...


@contextmanager
def byte_view(data: Buffer) -> Iterator[memoryview]:
    """Borrow any buffer as read-only bytes. Raises TypeError for what is not one, such as str.

    Afterwards no view of it is left, which would stop its owner from closing or resizing it.
    """
    view = memoryview(data)
    if not (view.c_contiguous and view.nbytes):
        view = memoryview(view.tobytes())
    view = view.cast("B").toreadonly()
    try:
        yield view
    except Error as error:
        from traceback import clear_frames

        clear_frames(error.__traceback__)  # Their variables hold slices of the view.
        raise
    finally:
        view.release()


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
        if written is None and isinstance(sink, io.RawIOBase):  # It has taken nothing.
            raise BlockingIOError("the sink must be a blocking file")
        rest = rest[written:] if isinstance(written, int) else b""


def ask_for_huge_pages(untouched: memoryview) -> None:
    """Spare a large buffer its page faults, which cost as much as a fast stage does."""
    if len(untouched) >= HUGE_PAGE and not extension.problem:
        with extension.ffi.from_buffer(untouched) as pages:
            extension.lib.itb_advise_huge_pages(pages, len(pages))


def allocate(size: int) -> memoryview:
    """Return at least `size` new bytes for a workspace."""
    if size < HUGE_PAGE:
        return plain_buffer(size)
    # Unlike a bytearray, a private mapping is untouched. The spare page lets records vary in size.
    pages = memoryview(mmap.mmap(-1, size + HUGE_PAGE, access=mmap.ACCESS_COPY))
    ask_for_huge_pages(pages)
    return pages


def join(parts: Iterable[Buffer], likely_size: int) -> bytes:
    """Concatenate views, each of which may be overwritten when the next is made."""
    # A BytesIO that alone holds its `bytes` writes in place, and hands them back without a copy.
    joined = io.BytesIO(bytes(likely_size))
    with joined.getbuffer() as view:
        ask_for_huge_pages(view)
    joined.writelines(parts)
    joined.truncate()
    return joined.getvalue()
