"""Other processes that run this same copy of itbref."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ..backend.selection import BACKEND_VARIABLE
from ..errors import BackendError


@contextmanager
def python(*arguments: str, backend: str) -> Iterator[subprocess.Popen[str]]:
    """Start Python on pipes. It ends with the block, and so does whatever it has started."""
    # A source tree in the current folder must not take the place of the installed package.
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
        "PYTHONSAFEPATH": "1",
        BACKEND_VARIABLE: backend,
    }
    with subprocess.Popen(
        [sys.executable, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=environment,
        text=True,
        errors="replace",
        process_group=0,
    ) as child:
        try:
            yield child
        finally:
            if child.poll() is None:
                with suppress(ProcessLookupError):
                    os.killpg(child.pid, signal.SIGKILL)


def tell(child: subprocess.Popen[str], line: str) -> None:
    """Send a short line. If the child has failed, `answer` says why."""
    assert child.stdin
    with suppress(BrokenPipeError):
        os.write(child.stdin.fileno(), f"{line}\n".encode())


def answer(child: subprocess.Popen[str]) -> list[float]:
    """Return the numbers on a child's next line, or raise its last words."""
    assert child.stdout
    assert child.stderr
    if line := child.stdout.readline():
        return [float(word) for word in line.split()]
    last_words = child.stderr.read().strip().rpartition("\n")[2]
    raise BackendError(f"a child process failed: {last_words or f'status {child.wait()}'}")
