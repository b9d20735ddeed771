"""Between the caller's buffers and files and the pipeline's byte views."""

import io
import operator
import os
import sys
import weakref
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Generator, Iterator
from contextlib import contextmanager, suppress
from typing import Any, NoReturn, Protocol, TypeAlias

from .reference.notation import Buffer
from .reference.reading import Read, reader

FileName: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]

# One direction of a cipher. It yields the parts of its output, each valid until the next is made.
Pipeline: TypeAlias = Callable[[Read], Iterator[Buffer]]


class AnyBuffer(Protocol):
    """What `collections.abc.Buffer` is from Python 3.12: `bytes`, an `mmap`, an array and so on."""

    def __buffer__(self, flags: int, /) -> memoryview: ...


class Source(Protocol):
    """A file open for reading bytes."""

    def read(self, size: int, /) -> bytes | None: ...


class Sink(Protocol):
    """A file open for writing bytes."""

    def write(self, data: bytes, /) -> object: ...


@contextmanager
def borrowed(data: AnyBuffer) -> Iterator[tuple[Read, int]]:
    """Lend a reader of any buffer's bytes, and their number. Raises TypeError for a str.

    However the block ends, no view of the buffer is left to stop its owner from closing or
    resizing it.
    """
    view = memoryview(data)
    if not (view.c_contiguous and view.nbytes):
        view = memoryview(view.tobytes())
    view, earlier = view.cast("B").toreadonly(), sys.exception()
    try:
        yield reader(view), len(view)
    except BaseException as error:
        clear_frames(error, earlier)  # Their variables hold slices of the view.
        raise
    finally:
        view.release()


@contextmanager
def writable(out: AnyBuffer) -> Iterator[memoryview]:
    """Lend a view of the bytes of a caller's buffer, to be filled."""
    with memoryview(out) as view:
        if view.readonly or not view.c_contiguous:
            raise TypeError("out must be a writable buffer, contiguous in C order")
        with view.cast("B") if view.nbytes else memoryview(bytearray()) as flat:
            yield flat


def fill(out: memoryview, parts: Iterator[Buffer]) -> int:
    """Copy the parts to `out`, and return their size. A failure leaves zeros in their place."""
    end = 0
    try:
        for part in parts:
            if len(part) > len(out) - end:
                raise ValueError(f"out is too small: the result has more than {len(out)} bytes")
            start, end = end, end + len(part)
            out[start:end] = part
        return end
    except BaseException:
        for start in range(0, end, len(zeros := bytes(2**16))):
            out[start : min(start + len(zeros), end)] = zeros[: end - start]
        raise


def clear_frames(error: BaseException | None, *spared: BaseException | None, of: str = "") -> None:
    """Drop the variables of the calls that an error has ended, and that its causes have.

    `of` limits that to the modules whose names begin with it.
    """
    if error is None or any(error is other for other in spared):
        return
    step = error.__traceback__
    while step:
        if step.tb_frame.f_globals.get("__name__", "").startswith(of):
            with suppress(RuntimeError):  # This call is still running.
                step.tb_frame.clear()
        step = step.tb_next
    clear_frames(error.__context__, error, *spared, of=of)
    clear_frames(error.__cause__, error, error.__context__, *spared, of=of)


def read_fully(source: Source, size: int) -> bytes:
    """Read `size` bytes, or fewer only at the end. One read of a pipe may return less."""
    gathered = io.BytesIO()
    while wanted := size - gathered.tell():
        part: Any = source.read(wanted)
        if type(part) is not bytes:
            check_part(part)
        elif len(part) == size == wanted:
            return part
        if not gathered.write(part):
            break
        if gathered.tell() > size:
            raise OSError(f"the source's read returned more than the {wanted} bytes asked for")
    return gathered.getvalue()


def check_part(part: object) -> None:
    """Raise the error for what a source's `read` returns if it is not a blocking binary file."""
    if part is None:
        raise BlockingIOError("the source must be a blocking file")
    if isinstance(part, str):
        raise TypeError("the source must be opened in binary mode")
    if isinstance(part, Awaitable | Iterator | AsyncIterator):
        refuse_result("the source's read", part, "bytes")


def write_fully(sink: Sink, data: Buffer) -> None:
    """Write all of `data`. The sink gets a copy, which it may keep, and may take only a part."""
    done, piece = 0, bytes(data)
    while piece:
        result: Any = sink.write(piece)
        if result is None and isinstance(sink, io.RawIOBase):  # It has taken nothing.
            raise BlockingIOError("the sink must be a blocking file")
        if isinstance(result, bool) or not (result is None or hasattr(result, "__index__")):
            refuse_result("the sink's write", result, "the number of bytes written, or None")
        written = len(piece) if result is None else operator.index(result)
        if not 0 < written <= len(piece):
            raise OSError(f"the sink's write says that it took {written} of {len(piece)} bytes")
        # Offer a little more than it took last, so that the copies take linear time in all.
        done += written
        piece = bytes(data[done : done + 2 * written + 4096])


def one_behind(parts: Iterator[Buffer]) -> Generator[bytes, None, None]:
    """Yield copies of the parts, but hold back the latest byte until more come or they end well."""
    held = b""
    for part in parts:
        if part:
            yield held + memoryview(part)[:-1]
            held = bytes(part[-1:])
    yield held


def garbage_test(owner: object) -> Callable[[], bool]:
    """Return a function that says whether the collector has found `owner` in a dropped cycle.

    It finalizes a cycle in any order, and a generator that it has closed looks like one that has
    ended well. But first it clears each weak reference that has a callback.
    """
    reference = weakref.ref(owner, id)
    return lambda: reference() is None


def name_of(file: object) -> str | bytes:
    """Return a path, or the path that a file object says it has. `tarfile` asks for it."""
    name = (
        os.fspath(file)
        if isinstance(file, str | bytes | os.PathLike)
        else getattr(file, "name", "")
    )
    return name if isinstance(name, str | bytes) else ""


def after_failure(consequence: str, failure: BaseException) -> OSError:
    """Return the error for the use of a file object that has failed before."""
    error = OSError(f"after {type(failure).__name__}, the encrypted file {consequence}")
    error.__cause__ = failure
    return error


def refuse_result(method: str, result: object, expected: str) -> NoReturn:
    """Raise the error for a file's method that has not done what a blocking file's does."""
    if isinstance(result, Coroutine):
        result.close()  # Otherwise Python warns that it was never awaited.
    problem = "is async" if isinstance(result, Awaitable) else f"returned {type(result).__name__}"
    raise TypeError(f"{method} {problem}; it must block, and return {expected}")
