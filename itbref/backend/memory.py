"""Large buffers, on huge pages where the system has them."""

import errno
import io
import mmap
from collections.abc import Iterable

from ..reference.notation import Buffer
from ..reference.workspace import plain_buffer
from . import extension

HUGE_PAGE = 2**21


def ask_for_huge_pages(untouched: memoryview) -> None:
    """Spare a large buffer its page faults, which cost as much as a fast stage does."""
    if not extension.problem:
        with extension.ffi.from_buffer(untouched) as pages:
            extension.lib.itb_advise_huge_pages(pages, len(pages))


def allocate(size: int) -> memoryview:
    """Return at least `size` new bytes for the stages to fill."""
    if size < HUGE_PAGE:
        return plain_buffer(size)
    # Unlike a bytearray, a private mapping is untouched. The spare page lets records vary in size.
    try:
        pages = memoryview(mmap.mmap(-1, size + HUGE_PAGE, access=mmap.ACCESS_COPY))
    except OSError as error:
        if error.errno in (errno.ENOMEM, errno.EAGAIN):  # The second is for locked memory.
            raise MemoryError from None
        raise
    ask_for_huge_pages(pages)
    return pages


def may_overlap(one: memoryview, other: memoryview) -> bool:
    """Return False if two contiguous buffers are known to have no address in common."""
    if not (ffi := extension.ffi):
        return True
    with ffi.from_buffer(one) as first, ffi.from_buffer(other) as second:
        distance = int(ffi.cast("uintptr_t", second)) - int(ffi.cast("uintptr_t", first))
    return -other.nbytes < distance < one.nbytes


def join(parts: Iterable[Buffer], likely_size: int) -> bytes:
    """Concatenate views, each of which may be overwritten when the next is made."""
    # A BytesIO that alone holds its `bytes` writes in place, and hands them back without a copy.
    joined = io.BytesIO(bytes(likely_size))
    if likely_size >= HUGE_PAGE:
        with joined.getbuffer() as view:
            ask_for_huge_pages(view)
    joined.writelines(parts)
    joined.truncate()
    return joined.getvalue()
