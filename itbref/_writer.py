"""The file object that encrypts. Only a deliberate end makes it write the final record.

The pipeline pulls its input, and a file object is pushed. So the writer keeps a backlog, and lets
the pipeline take a step only when the backlog holds all that a step can ask for. The pipeline thus
sees no end of its input until the writer is finished.
"""

# pathlib is slow to import, and would drop the slash at the end of a name.
# ruff: noqa: PTH109, PTH113, PTH118, PTH202

import io
import opcode
import os
import sys
import threading
import warnings
from collections.abc import Generator, Iterator
from contextlib import AbstractContextManager, nullcontext
from types import FrameType, TracebackType
from typing import NoReturn, SupportsIndex

from ._atomic import PUBLIC, whole_file
from ._buffers import (
    AnyBuffer,
    FileName,
    Pipeline,
    Sink,
    after_failure,
    borrowed,
    garbage_test,
    name_of,
    one_behind,
    write_fully,
)
from ._paths import Writer, blaming, descriptor_of, descriptor_or_name
from .reference.notation import Buffer

UNFINISHED = "is left unfinished, and will not decrypt"


def open_output(file: FileName | Sink, exclusive: bool) -> AbstractContextManager[Sink]:
    """Return the sink. A file that has content to lose is replaced only if the block ends well."""
    if not isinstance(file, str | bytes | os.PathLike):
        if not hasattr(file, "write"):
            raise TypeError("file must be a path, or a binary file that can be written")
        return nullcontext(file)
    with blaming(path := os.fsdecode(file)):
        if exclusive:
            return Writer(path, "x")
        if descriptor_of(path) is None and os.path.isfile(path) and os.path.getsize(path):
            # The program may change its working directory meanwhile.
            path = path if os.path.isabs(path) else os.path.join(os.getcwd(), path)  # noqa: PTH117
            return whole_file(path, replace=True, mode=PUBLIC)
        return Writer(descriptor_or_name(path), "w")


def steps(
    parts: Iterator[Buffer], output: AbstractContextManager[Sink]
) -> Generator[None, None, None]:
    """Open the output, and then write one part in each step. Closing this abandons the output."""
    with output as sink:
        yield
        # With no MAC, a stream that stopped between two records would open. This one never does.
        for part in one_behind(parts):
            write_fully(sink, part)
            if hasattr(sink, "flush"):  # What stays in its buffer, a forked child would repeat.
                sink.flush()
            yield


def is_unwinding(frame: FrameType | None) -> bool:
    """Return whether an exception is leaving one of a frame's `with` blocks.

    Nothing else shows a bare `raise` of the exception that was being handled already.
    """
    if frame is None:
        return False
    return opcode.opname[frame.f_code.co_code[frame.f_lasti]] == "WITH_EXCEPT_START"


def passed_on(frame: FrameType | None) -> BaseException | None:
    """Return the exception that an `ExitStack` passes from one exit to the next, if it is calling.

    It does so outside any handler, so that nothing else shows an exception that an exit has raised.
    """
    while frame is not None and frame.f_globals.get("__name__") == "contextlib":
        variables = frame.f_locals  # The second name is that of Python 3.12 and earlier.
        for value in (variables.get("exc"), *variables.get("exc_details", ())):
            if isinstance(value, BaseException):
                return value
        frame = frame.f_back
    return None


class Backlog:
    """The plaintext that has been written, and that the pipeline has not yet read."""

    def __init__(self) -> None:
        self.data, self.ended = bytearray(), False

    def read(self, size: int) -> bytearray:
        """Return the next `size` bytes. Fewer would tell the pipeline that the input has ended."""
        if len(self.data) < size and not self.ended:
            raise RuntimeError("the pipeline has read further ahead than it says it does")
        piece = self.data[:size]
        del self.data[:size]
        return piece


class EncryptingWriter(io.BufferedIOBase):
    """Encrypts what is written to it. A failure is final.

    It has no `fileno`, through which a library would write plaintext into the wire.
    """

    mode = "wb"
    _settled = True  # Whether it is finished or abandoned. So is one that failed to open.

    def __init__(
        self, file: FileName | Sink, exclusive: bool, encrypt: Pipeline, read_ahead: int
    ) -> None:
        self._is_garbage = garbage_test(self)
        self.name, self._read_ahead, self._position = name_of(file), read_ahead, 0
        self._backlog, self._busy, self._process = Backlog(), threading.Lock(), os.getpid()
        self._failure: BaseException | None = None
        self._handling_at_open = sys.exc_info()[2]

        # The finalizer of a TextIOWrapper or BufferedWriter calls this, and then `close`. It
        # ignores an error from the first, so that is a built-in, which Ctrl-C cannot interrupt.
        self._dropped_wrappers: list[object] = []
        self._dealloc_warn = self._dropped_wrappers.append

        self._steps = steps(encrypt(self._backlog.read), open_output(file, exclusive))
        next(self._steps)
        self._settled = False

    @property
    def closed(self) -> bool:
        return super().closed or self._is_garbage()

    def writable(self) -> bool:
        return True

    def seekable(self) -> bool:
        """Only `tell` works. Without this, TextIOWrapper would leave out the BOM of UTF-16."""
        return True

    def tell(self) -> int:
        self._check_open()
        return self._position

    def write(self, data: AnyBuffer, /) -> int:
        size = None
        try:
            self._check_open()
            with borrowed(data) as (read, size):
                self._take_turn()
                backlog = self._backlog.data
                while piece := read(self._read_ahead - len(backlog)):
                    backlog += piece
                    while len(backlog) >= self._read_ahead:
                        next(self._steps)
                self._position += size
                self._busy.release()
            return size
        except BaseException as error:
            piece = b""  # It is a view of the caller's buffer.
            was_no_buffer = size is None and isinstance(error, TypeError)
            if self._failure is None and not (was_no_buffer or self._settled):
                self._failure = error
            raise

    def close(self) -> None:
        """Finish the file, unless a finalizer or an exception is what closes it."""
        (_, error, traceback), caller = sys.exc_info(), sys._getframe().f_back
        if self._dropped_wrappers or self._is_garbage() or sys.is_finalizing():
            self._dropped_wrappers.clear()
            super().close()  # Its own `with` block, or its owner's `close`, may yet finish it.
        elif self._settled:
            pass
        elif (pending := passed_on(caller)) is not None:
            self._abandon(pending)
        elif error is None or (traceback is self._handling_at_open and not is_unwinding(caller)):
            self._finish()
        else:
            # A wrapper's `__exit__` does not pass the exception on, and nor does `finally`. Raising
            # it again changes nothing for those, and stops an `except` from losing the file unseen.
            self._abandon(error)
            error.add_note(f"The encrypted file that was closed meanwhile {UNFINISHED}.")
            raise error

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if error is not None:
            self._abandon(error)
        elif not self._settled or self._failure is not None:
            self._finish()

    def __reduce_ex__(self, protocol: SupportsIndex) -> NoReturn:
        raise TypeError("an open file cannot be copied or pickled")  # A copy would abandon it.

    def __del__(self) -> None:
        if not self._settled:
            is_news = self._failure is None and os.getpid() == self._process
            self._release()
            if is_news:
                message = f"an encrypted file was never closed, so it {UNFINISHED}"
                warnings.warn(message, RuntimeWarning, stacklevel=2, source=self)

    def _check_open(self) -> None:
        if self.closed:
            raise ValueError("I/O operation on closed file")

    def _take_turn(self) -> None:
        """Raise unless the file can go on. Only a turn that succeeds is given back."""
        if self._failure is not None:
            raise after_failure(UNFINISHED, self._failure)
        if self._is_garbage():
            raise OSError(f"an encrypted file that is being collected {UNFINISHED}")
        if os.getpid() != self._process:
            raise OSError("only the process that opened an encrypted file can write to it")
        if not self._busy.acquire(blocking=False):
            raise OSError("another write to this encrypted file has not ended")

    def _finish(self) -> None:
        try:
            self._take_turn()
            self._backlog.ended = True
            for _ in self._steps:
                pass
            self._release()
        except BaseException as error:
            self._abandon(error)
            raise

    def _abandon(self, cause: BaseException) -> None:
        if not self._settled:
            self._failure = cause if self._failure is None else self._failure
            self._release()

    def _release(self) -> None:
        self._settled = True
        super().close()
        self._backlog.data.clear()
        if not self._steps.gi_running:  # type: ignore[attr-defined]
            self._steps.close()
