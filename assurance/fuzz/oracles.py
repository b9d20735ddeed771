"""What the targets share: reading an input, and judging an error."""

import json
import traceback
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterable
from typing import TypeVar

from itbref import DecryptionError, Key, PuzzleError

T = TypeVar("T")

TELLING = 8  # characters of a secret


class Input:
    """A fuzzer's bytes as fields. Unlike atheris's provider, seeds for it are easy to write."""

    def __init__(self, data: bytes) -> None:
        self.rest = data

    def take(self, size: int) -> bytes:
        taken, self.rest = self.rest[:size], self.rest[size:]
        return taken

    def byte(self) -> int:
        return int.from_bytes(self.take(1))

    def field(self) -> bytes:
        return self.take(int.from_bytes(self.take(2)))


def field(data: bytes) -> bytes:
    """Return what `Input.field` reads as `data`."""
    return len(data).to_bytes(2) + data


def spellings(secrets: Iterable[bytes]) -> set[str]:
    """Return how each secret begins, in the ways that code might print it."""
    found = set()
    for secret in filter(None, secrets):
        word = int.from_bytes(secret[:8], "little")
        found |= {secret.hex(), repr(secret)[2:-1], b64encode(secret).decode(), str(word)}
    return {text[:TELLING] for text in found}


def shows(text: str, secrets: set[str]) -> bool:
    """Return whether a text holds one of those."""
    return any(text[at : at + TELLING] in secrets for at in range(len(text)))


def secrets_of(key: Key) -> list[bytes]:
    """Return a key's fixed keys, MAC key and masters, and each word of its seeds."""
    file = json.loads(key.to_json())
    secrets = [b64decode(file.get(name, "")) for name in ("pm", "wm")]
    for name, value in file["ib"].items():
        if isinstance(value, list):
            secrets += [int(word).to_bytes(8, "little") for word in value]
        elif isinstance(value, str) and "key" in name:
            secrets.append(bytes.fromhex(value))
    return secrets


def check_silent(error: BaseException, secrets: set[str]) -> None:
    """Check that neither an error nor what a traceback shows of its causes holds a secret."""
    shown = "".join(traceback.format_exception(error, limit=0)) + repr(error)
    assert not shows(shown, secrets), f"a secret is in the message: {shown}"


def outcome(call: Callable[[], T], reasons: Iterable[str], secrets: set[str]) -> T | str:
    """Return a call's result, or the reason for which it refuses. Any other error is a failure."""
    try:
        return call()
    except (DecryptionError, PuzzleError) as error:
        if error.reason not in reasons:
            raise
        check_silent(error, secrets)
        return error.reason
