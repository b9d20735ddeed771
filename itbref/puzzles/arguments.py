"""Checking what callers pass. Ranges that the specification sets are the reference's to check."""

from collections.abc import Collection, Iterable, Sequence
from itertools import zip_longest
from operator import countOf
from typing import Any, TypeAlias

from ..errors import PuzzleArgumentError
from ..reference.notation import Buffer
from ..reference.puzzles.common import check_argument

TOO_LONG = 4096  # bytes: more than any message or field has
MAX_TIMEOUT = 7 * 24 * 3600

Columns: TypeAlias = tuple[list[bytes], list[bytes], list[bytes]]


def as_bytes(name: str, value: Buffer) -> bytes:
    """Return a buffer's content. A huge one is not copied: all are refused alike, by length."""
    if type(value) is bytes:
        return value
    try:
        view = memoryview(value)
    except TypeError:
        raise TypeError(f"{name} must be bytes, not {type(value).__name__}") from None
    with view:
        return view.tobytes() if view.nbytes < TOO_LONG else bytes(TOO_LONG)


def all_bytes(name: str, values: list[Any]) -> list[bytes]:
    """Return the content of each buffer, with no loop in Python if all are bytes."""
    if countOf(map(type, values), bytes) == len(values):
        return values
    return [as_bytes(name, value) for value in values]


def columns(items: Sequence[Sequence[Any]]) -> Columns:
    """Return a batch's solutions, clients and requests."""
    try:  # Pairs are the usual case, and the quickest.
        solutions, clients = [each for each, _ in items], [each for _, each in items]
        requests = None
    except (TypeError, ValueError):
        if not set(map(len, items)) <= {2, 3}:
            raise TypeError(
                "each item must be (solution, client) or (solution, client, request)"
            ) from None
        solutions, clients, requests = map(list, zip_longest(*items, fillvalue=b""))
    return (
        all_bytes("solution", solutions),
        all_bytes("client", clients),
        [b""] * len(items) if requests is None else all_bytes("request", requests),
    )


def picked(batch: Columns, places: list[int]) -> Columns:
    """Return the items at some places of a batch."""
    solutions, clients, requests = ([column[i] for i in places] for column in batch)
    return solutions, clients, requests


def whole(name: str, value: int, least: int, most: int) -> int:
    """Return an integer setting that is within its range."""
    if not isinstance(value, int) or isinstance(value, bool):
        raise TypeError(f"{name} must be an integer")
    if not least <= value <= most:
        raise PuzzleArgumentError("argument", f"{name} must be from {least} to {most}")
    return value


def seconds(name: str, value: float) -> float:
    """Return a timeout that the system can wait for."""
    check_argument(0 < value <= MAX_TIMEOUT, f"{name} must be above zero, and at most a week")
    return value


def ids(name: str, values: Iterable[int], known: Collection[int]) -> frozenset[int]:
    """Return a set of kinds or of prime ids."""
    chosen = frozenset(values)
    if not chosen.issubset(known):
        choices = ", ".join(f"{i:#04x}" for i in known)
        raise PuzzleArgumentError("argument", f"{name} must be among {choices}")
    return chosen
