"""Running another program's command on one file, under a key file (docs/porting.md)."""

import os
import re
import shlex
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from .._files import read_up_to
from .port import ending

KEY, INPUT, OUTPUT, PRINTED, ERRORS = "key.json", "input", "output", "stdout", "stderr"

MAX_OUTPUT = 2**28  # bytes, which is more than any right one has
QUOTED = 300  # bytes, from the end of what it wrote to standard error


class Run(NamedTuple):
    """How a command has ended, and what it has written."""

    status: int | None  # None if its time ran out
    output: bytes
    complaint: str

    @property
    def story(self) -> str:
        """Its end, in words."""
        said = f", and said: {self.complaint}" if self.complaint else ""
        end = "did not end within --timeout" if self.status is None else ending(self.status)
        return f"the command {end}{said}"


def lay_out(folder: Path, key: str, data: bytes) -> None:
    """Write the key file and the input."""
    (folder / KEY).touch(0o600)
    (folder / KEY).write_text(key, "utf-8")
    (folder / INPUT).write_bytes(data)


class Command(NamedTuple):
    """A command's words, in which `{key}`, `{in}` and `{out}` stand for files."""

    words: Sequence[str]

    def names(self, placeholder: str) -> bool:
        """Return whether a placeholder occurs."""
        return any(f"{{{placeholder}}}" in word for word in self.words)

    def filled(self, folder: Path) -> list[str]:
        """Return the words for the files in a folder."""
        files = {"key": KEY, "in": INPUT, "out": OUTPUT}
        pattern = re.compile(r"\{(key|in|out)\}")
        return [pattern.sub(lambda m: str(folder / files[m[1]]), word) for word in self.words]

    def line(self, folder: Path) -> str:
        """Return the shell's line that runs it on the files in a folder."""
        words = [shlex.join(self.filled(folder))]
        for placeholder, sign, name in (("in", "<", INPUT), ("out", ">", OUTPUT)):
            words += [] if self.names(placeholder) else [sign, shlex.quote(str(folder / name))]
        return " ".join(words)

    def run(self, folder: Path, timeout: float) -> Run:
        """Run it on the files in a folder. Whatever it has started is then killed."""
        source = Path(os.devnull) if self.names("in") else folder / INPUT
        with (
            source.open("rb") as stdin,
            (folder / (PRINTED if self.names("out") else OUTPUT)).open("wb") as stdout,
            (folder / ERRORS).open("w+b") as stderr,
            subprocess.Popen(
                self.filled(folder),
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            ) as process,
        ):
            try:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(timeout)
                status = process.returncode
            finally:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
            stderr.seek(max(0, stderr.seek(0, os.SEEK_END) - QUOTED))
            complaint = stderr.read(QUOTED).decode(errors="replace").strip()
        wrote = (folder / OUTPUT).is_file()
        return Run(status, read_up_to(folder / OUTPUT, MAX_OUTPUT) if wrote else b"", complaint)
