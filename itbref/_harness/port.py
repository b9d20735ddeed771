"""Talking to another program: a line of JSON to its input, and one back (docs/porting.md)."""

import json
import sys
from collections.abc import Hashable, Sequence
from contextlib import suppress
from typing import Any, Self

from .child import Child
from .pace import Pace


class PortError(ChildProcessError):
    """The program did not keep to the protocol, and has been ended."""


class Silence(PortError):
    """The program has left a question unanswered for the whole timeout."""


def relay(data: bytes) -> None:
    """Pass on a port's standard error.

    If it inherited ours, whoever reads that would have to wait for all that the port has started.
    """
    if sys.stderr:
        with suppress(OSError):
            sys.stderr.buffer.write(data)
            sys.stderr.flush()


class Port:
    """A program that runs from the first question on, and again after it has broken the protocol.

    Leaving the `with` block ends it, and the rest of its process group.
    """

    def __init__(self, command: Sequence[str], timeout: float) -> None:
        self._command, self._timeout, self._asked = command, timeout, 0
        self._child: Child | None = None
        self.protocol = 1  # until an answer names a later one
        self.pace = Pace(timeout)
        self.unanswered: set[Hashable] = set()  # the forms of question that it does not know

    def __enter__(self) -> Self:
        self._running()
        return self

    def __exit__(self, *error: object) -> None:
        child, self._child = self._child, None
        if child:
            child.__exit__(*error)

    def _running(self) -> Child:
        self._child = self._child or Child(self._command, relay, start_new_session=True)
        return self._child

    def ask(self, question: dict[str, Any], timeouts: int = 1) -> dict[str, Any]:
        """Return the answer. The question gets an `id`, which the answer must repeat."""
        try:
            answer = self._exchange(self._running(), question, timeouts * self._timeout)
        except PortError:
            self.__exit__()
            raise
        if type(named := answer.get("protocol")) is int:
            self.protocol = max(self.protocol, named)
        return answer

    def _exchange(self, child: Child, question: dict[str, Any], timeout: float) -> dict[str, Any]:
        self._asked += 1
        what = f"question {self._asked}"
        child.send(json.dumps({"id": what} | question).encode() + b"\n")
        # That the program has ended settles nothing: one that it started may answer for it.
        in_time = child.wait(timeout, child.answered, child.hung_up)
        if not in_time and not child.ended():
            raise Silence(
                f"the program left {what} unanswered for {timeout:g} s;"
                " it must write one line for each that it reads, and flush it"
            )
        if not in_time or not (line := child.take_line()):
            child.wait(self._timeout, child.ended)
            raise PortError(f"the program {ending(child.status)} before it answered {what}")
        try:
            answer = json.loads(line)
        except (ValueError, RecursionError):
            answer = None
        if not isinstance(answer, dict):
            raise PortError(f"the answer to {what} is not a JSON object: {line[:60]!r}")
        if answer.get("id") != what:
            raise PortError(f"the program left {what} unanswered: its next line has another id")
        return answer

    def finish(self) -> None:
        """End the program's input. It must then exit with 0, and write nothing more."""
        if not (child := self._child):
            return
        with self:
            child.close_input()
            child.wait(self._timeout, child.ended, child.has_written)
            if child.has_written():
                raise PortError("the program wrote more than one line for a question")
            if not child.ended():
                raise PortError("the program did not exit at the end of its input")
            if child.status != 0:
                raise PortError(f"the program {ending(child.status)} after its last answer")


def ending(status: int | None) -> str:
    """Say how a program has ended."""
    if status is None:
        return "closed its input or output"
    return f"exited with status {status}" if status >= 0 else f"was ended by signal {-status}"
