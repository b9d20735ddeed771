"""Results as JSON holds them, and saying where two differ."""

import json
import re
from bisect import bisect_left
from typing import Any

from ..reference.notation import integers

HEX_BYTES = re.compile("(?:[0-9a-fA-F]{2})*+")


class Mismatch(Exception):
    """A case does not hold."""


def expect(what: str, actual: object, expected: object) -> None:
    """Fail the case unless the two are equal."""
    if actual == expected:
        return
    if isinstance(actual, int):
        raise Mismatch(f"{what} differs: {actual}, where the case has {expected!r}")
    if isinstance(actual, bytes) and isinstance(expected, bytes):
        at = bisect_left(
            range(len(actual)), True, key=lambda i: actual[: i + 1] != expected[: i + 1]
        )
        theirs, ours = (each[at : at + 8].hex() or "the end" for each in (actual, expected))
        raise Mismatch(f"{what} differs from byte {at}: {theirs}, where the case has {ours}")
    raise Mismatch(f"{what} differs")


def written(value: Any) -> Any:
    """Return a result as JSON holds it: bytes in hexadecimal, also inside a list or an object."""
    if isinstance(value, dict):
        return {name: written(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [written(item) for item in value]
    return value.hex() if isinstance(value, bytes | bytearray) else value


def expect_written(what: str, actual: Any, expected: Any) -> None:
    """Like `expect`, for two values as JSON holds them. Hex digits may be of either case."""
    if isinstance(actual, str) and actual == expected:  # A wire may have many megabytes.
        return
    if isinstance(actual, list) and isinstance(expected, list):
        expect(f"the length of {what}", len(actual), len(expected))
        for i, pair in enumerate(zip(actual, expected, strict=True)):
            expect_written(f"{what}[{i}]", *pair)
    elif isinstance(actual, dict) and isinstance(expected, dict) and {*actual} == {*expected}:
        for name in expected:
            expect_written(f"{what}.{name}", actual[name], expected[name])
    elif all(isinstance(text, str) and HEX_BYTES.fullmatch(text) for text in (actual, expected)):
        expect(what, bytes.fromhex(actual), bytes.fromhex(expected))
    elif actual != expected or type(actual) is not type(expected):
        ours, theirs = (shorten(json.dumps(value), 70) for value in (expected, actual))
        raise Mismatch(f"{what} differs: {theirs}, where the case has {ours}")


def shorten(text: str, most: int) -> str:
    """Return the beginning of a long text."""
    return text if len(text) <= most else f"{text[:most]}..."


def write_number(number: int | None) -> str | None:
    return None if number is None else f"{number:#x}"


def write_result(result: Any) -> Any:
    """Return a stage's result as a case holds it."""
    return write_number(result) if isinstance(result, int) else written(result)


def numbers(data: bytes, size: int) -> list[str]:
    """Return the little-endian integers in `data` as hexadecimal numbers."""
    return [f"{value:0{2 * size}x}" for value in integers(data, size)]
