"""Talking to another program: a line of JSON to its input, and one back (docs/porting.md)."""

import json
import os
import signal
import subprocess
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from types import TracebackType
from typing import Any, Self

MAX_LINE = 2**28  # bytes


class PortError(ChildProcessError):
    """The program did not keep to the protocol, and can be asked nothing more."""


class Port:
    """A running program. Leaving the `with` block ends it, and whatever it has started."""

    def __init__(self, command: Sequence[str], timeout: float) -> None:
        self._timeout = timeout
        self._asked = 0
        # Writing can block as well as reading, so another thread does both.
        self._courier = ThreadPoolExecutor(1)
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
        )
        assert self._process.stdin
        assert self._process.stdout
        self._input, self._output = self._process.stdin, self._process.stdout

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._courier.shutdown()
        with suppress(BrokenPipeError), self._process:  # This closes the pipes, and waits.
            pass

    def ask(self, question: dict[str, Any]) -> dict[str, Any]:
        """Return the answer. The question gets an `id`, which the answer must repeat."""
        self._asked += 1
        what = f"question {self._asked}"
        sent = json.dumps({"id": what} | question).encode() + b"\n"
        try:
            line = self._courier.submit(self._exchange, sent).result(self._timeout)
        except TimeoutError:
            raise PortError(
                f"the program left {what} unanswered for {self._timeout:g} s;"
                " it must write one line for each that it reads, and flush it"
            ) from None
        if not line:
            raise PortError(f"the program {self._ending()} before it answered {what}")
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
        self._input.close()
        try:
            rest = self._courier.submit(self._output.read, 1).result(self._timeout)
        except TimeoutError:
            raise PortError("the program did not exit at the end of its input") from None
        if rest:
            raise PortError("the program wrote more than one line for a question")
        ending = self._ending()
        if self._process.returncode != 0:
            raise PortError(f"the program {ending} after its last answer")

    def _exchange(self, line: bytes) -> bytes:
        try:
            self._input.write(line)
            self._input.flush()
        except BrokenPipeError:
            return b""
        return self._output.readline(MAX_LINE)

    def _ending(self) -> str:
        try:
            status = self._process.wait(self._timeout)
        except subprocess.TimeoutExpired:
            return "closed its input or output"
        return f"exited with status {status}" if status >= 0 else f"was ended by signal {-status}"
