"""The secret that a cluster's gates share, and the file that holds it."""

import json
import os
from array import array
from collections.abc import Sequence

from .._fields import Fields
from .._files import create_private, read_up_to
from ..errors import KeyFileError
from ..reference.notation import Buffer
from ..reference.puzzles.common import SECRET_SIZE, check_argument
from .arguments import as_bytes

SCHEMA = "itbref-puzzle-master/1"
MAX_FILE_SIZE = 4096
MAX_MASTERS = 8  # of one gate. A forgery costs it one check under each.
NO_LISTS = bytes, bytearray, memoryview, array, str  # sequences, but not of masters


def generate_master() -> bytes:
    """Return a new master."""
    return os.urandom(SECRET_SIZE)


def checked_master(master: Buffer) -> bytes:
    """Return a caller's master as bytes."""
    master = as_bytes("master", master)
    check_argument(len(master) == SECRET_SIZE, f"master must have {SECRET_SIZE} bytes")
    return master


def checked_masters(masters: Buffer | Sequence[Buffer]) -> list[bytes]:
    """Return a caller's master, or each one of its list, once."""
    if not isinstance(masters, Sequence) or isinstance(masters, NO_LISTS):
        return [checked_master(masters)]  # type: ignore[arg-type]
    check_argument(0 < len(masters) <= MAX_MASTERS, f"a gate takes 1 to {MAX_MASTERS} masters")
    return list(dict.fromkeys(map(checked_master, masters)))


def save_master(master: Buffer, path: str | os.PathLike[str]) -> None:
    """Write a new file that only its owner can read. Raises FileExistsError if one is there."""
    content = json.dumps({"schema": SCHEMA, "master": checked_master(master).hex()})
    create_private(path, f"{content}\n".encode())


def load_master(path: str | os.PathLike[str]) -> bytes:
    """Read a file of `save_master` or `itbref puzzle keygen`. Raises KeyFileError or OSError."""
    try:
        fields = Fields.parse(read_up_to(path, MAX_FILE_SIZE), MAX_FILE_SIZE)
        fields.one_of("schema", (SCHEMA,))
        master = fields.hexadecimal("master")
        if len(master) != SECRET_SIZE:
            fields.refuse("master", f"must have {2 * SECRET_SIZE} hexadecimal digits")
        fields.finish()
    except KeyFileError as error:
        raise KeyFileError(f"{path} is no master of `itbref puzzle keygen`: {error}") from None
    return master
