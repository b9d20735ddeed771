"""Writing a file that holds a secret."""

import os
from pathlib import Path


def create_private(path: str | os.PathLike[str], content: bytes) -> None:
    """Write a new file of mode 0600, whole or not at all. Raises FileExistsError if it exists."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
    except BaseException:
        Path(path).unlink()
        raise
