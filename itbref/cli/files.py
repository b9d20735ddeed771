"""The input and output of `encrypt` and `decrypt`."""

import os
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import click

from .terminal import bar_settings, printable

STANDARD = Path("-")


@contextmanager
def reading(path: Path) -> Iterator[IO[bytes]]:
    """Open the input."""
    if path == STANDARD:
        if sys.stdin is None:
            raise click.UsageError("standard input is closed")
        yield sys.stdin.buffer
    else:
        with path.open("rb") as file:
            yield file


@contextmanager
def with_progress(source: IO[bytes]) -> Iterator[Any]:
    """Show how much of `source` has been read, on a terminal and after the first second."""
    if not sys.stderr.isatty():
        yield source
        return
    from tqdm import tqdm

    size = os.fstat(source.fileno()).st_size or None
    with tqdm.wrapattr(source, "read", total=size, delay=1, **bar_settings()) as counted:
        yield counted


def standard_output() -> int:
    """Return its descriptor."""
    if sys.stdout is None:
        raise click.UsageError("standard output is closed")
    return sys.stdout.fileno()


def refuse_to_overwrite(output: Path, source: IO[bytes], key: Path) -> None:
    """Stop if the output is the input or the key, by whatever name."""
    with suppress(FileNotFoundError):
        target = os.fstat(standard_output()) if output == STANDARD else output.stat()
        stores = stat.S_ISREG(target.st_mode) or stat.S_ISBLK(target.st_mode)
        for what, other in (("input", os.fstat(source.fileno())), ("key", key.stat())):
            if stores and os.path.samestat(target, other):
                raise click.ClickException(printable(f"the output {output} is also the {what}"))


def is_replaced(path: Path) -> bool:
    """Return whether the output is a regular file, which changes only if the command succeeds."""
    return path != STANDARD and (path.is_file() or not path.exists())


@contextmanager
def writing(path: Path) -> Iterator[IO[bytes]]:
    """Open the output. A regular file is written beside its place, and moved there at the end."""
    if is_replaced(path):
        with replacing(path) as file:
            yield file
    else:
        # With no buffer, nothing is left to block on a full pipe once Ctrl-C has come.
        target = os.dup(standard_output()) if path == STANDARD else path
        with open(target, "wb", buffering=0) as file:  # noqa: PTH123
            yield file


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Yield a file of mode 0600 that becomes `path`, or the file it links to, on success."""
    target = Path(os.path.realpath(path))
    try:
        descriptor, name = tempfile.mkstemp(prefix=".itbref-", dir=target.parent)
    except OSError as error:
        error.filename = str(path)
        raise
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        Path(name).replace(target)
    finally:
        Path(name).unlink(missing_ok=True)
