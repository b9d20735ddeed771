"""Reading JSON that may be hostile, and writing a file that holds a secret."""

import json
import os
from typing import Any


def read_up_to(path: str | os.PathLike[str], limit: int) -> bytes:
    """Return a file's content, or just enough of it to show that it is too long."""
    with open(path, "rb") as file:
        return file.read(limit + 1)


def parse_json(text: str | bytes, limit: int, **options: Any) -> Any:
    """Return the value, or raise a ValueError that says why not and quotes nothing."""
    if len(text) > limit:
        raise ValueError(f"it is larger than {limit} bytes")
    try:
        return json.loads(text, **options)
    except json.JSONDecodeError as error:
        problem = str(error)
    except RecursionError:
        problem = "it is nested too deeply"
    except UnicodeError:
        problem = "it is not text"
    except ValueError:
        problem = "a number is too long"
    raise ValueError(f"not valid JSON: {problem}")


def create_private(path: str | os.PathLike[str], content: bytes) -> None:
    """Write a new file of mode 0600, whole or not at all. Raises FileExistsError if it exists."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
    except BaseException:
        os.unlink(path)
        raise
