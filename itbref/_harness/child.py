"""Exchanging lines with another process, without ever blocking on one of its pipes.

Whatever the process starts inherits them, and may hold them open long after it has ended.
"""

import os
import select
import signal
import subprocess
from collections.abc import Callable, Sequence
from contextlib import suppress
from time import monotonic
from typing import Any, Self

MAX_LINE = 2**29  # bytes
READ_SIZE = 2**20  # as much as a pipe holds

GLANCE = 0.02  # seconds between looks at whether the process has ended
GRACE = 1  # seconds that a killed process gets to end


class Child:
    """A process in a group of its own. Leaving the `with` block kills that group.

    `options` are Popen's, and must make the group. `on_stderr` gets what it writes there.
    """

    def __init__(
        self, command: Sequence[str], on_stderr: Callable[[bytes], object], **options: Any
    ) -> None:
        pipe = subprocess.PIPE
        self._process = process = subprocess.Popen(
            command, bufsize=0, stdin=pipe, stdout=pipe, stderr=pipe, **options
        )
        self._pipes: list[Any] = [process.stdin, process.stdout, process.stderr]
        for each in self._pipes:
            os.set_blocking(each.fileno(), False)
        self._input, self._output, self._stderr = self._pipes
        self._on_stderr = on_stderr
        self._unsent, self._received, self._has_line = bytearray(), bytearray(), False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        try:
            with suppress(ProcessLookupError, PermissionError):  # `sudo` cannot be killed.
                os.killpg(self._process.pid, signal.SIGKILL)
            self._transfer(0)
        finally:
            for pipe in self._pipes:
                pipe.close()
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(GRACE)

    @property
    def status(self) -> int | None:
        """The exit status, or None while the process runs."""
        return self._process.poll()

    def ended(self) -> bool:
        """Return whether the process has ended."""
        return self.status is not None

    def answered(self) -> bool:
        """Return whether it has taken all input and written a line, or can write no more."""
        return (self._has_line and not self._unsent) or bool(self._output.closed)

    def has_written(self) -> bool:
        """Return whether it has written anything that has not been taken."""
        return bool(self._received)

    def hung_up(self) -> bool:
        """Return whether its input has been found closed."""
        return bool(self._input.closed)

    def send(self, line: bytes) -> None:
        """Begin to send a line. What the pipe has no room for goes during `wait`."""
        self._unsent += line
        self._transfer(0)

    def close_input(self) -> None:
        """End its input."""
        self._unsent.clear()
        self._input.close()

    def wait(self, seconds: float, *conditions: Callable[[], bool]) -> bool:
        """Serve the pipes until a condition holds. Returns False if the time ran out first."""
        deadline = monotonic() + seconds
        while not any(holds() for holds in conditions):
            if not (left := deadline - monotonic()) > 0:
                return False
            self._transfer(min(left, GLANCE))
        self._transfer(0)  # It may have written its last just before it ended.
        return True

    def take_line(self) -> bytes:
        """Return the next line, or as much of it as has come."""
        line, newline, self._received = self._received.partition(b"\n")
        self._has_line = b"\n" in self._received
        return bytes(line + newline)

    def _transfer(self, seconds: float) -> None:
        wanted = (
            (self._input, select.POLLOUT, self._unsent),
            (self._output, select.POLLIN, not self._has_line),
            (self._stderr, select.POLLIN, True),
        )
        poll = select.poll()
        for pipe, event, needed in wanted:
            if needed and not pipe.closed:
                poll.register(pipe, event)
        ready = dict(poll.poll(1000 * seconds))
        for pipe in [p for p in self._pipes if not p.closed and p.fileno() in ready]:
            if pipe is self._input:
                try:
                    del self._unsent[: pipe.write(self._unsent) or 0]
                except BrokenPipeError:
                    self.close_input()
            elif not (data := os.read(pipe.fileno(), READ_SIZE)):
                pipe.close()
            elif pipe is self._stderr:
                self._on_stderr(data)
            else:
                self._received += data
                self._has_line = b"\n" in data or len(self._received) >= MAX_LINE
