"""The text file of masters that `keygen --masters` reads. No error repeats a part of it."""

import json
import re
from typing import NamedTuple

from ..errors import KeyFileError

MAX_SIZE = 2**16

LINE = re.compile(r"(?:(pm|wm)\s*[=:]\s*)?(?:0x)?([0-9a-f]+)", re.IGNORECASE)


class Masters(NamedTuple):
    """The masters of the seeds in order, and those that are given for the outer layers."""

    of_seeds: list[bytes]
    pm: bytes | None = None
    wm: bytes | None = None


def parse_masters(content: bytes) -> Masters:
    """Read one master from each line, in hexadecimal. `derive_session` checks sizes and count."""
    if len(content) > MAX_SIZE:
        raise KeyFileError(f"not a file of masters: it is larger than {MAX_SIZE} bytes")
    text = content.decode(json.detect_encoding(content), errors="replace")
    of_seeds, of_layers = [], {}
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        if not (line := line.partition("#")[0].strip()):
            continue
        if not (found := LINE.fullmatch(line)):
            raise KeyFileError(f"line {number}: must be one master in hexadecimal, with no spaces")
        name, digits = (found[1] or "").lower(), found[2]
        if len(digits) % 2:
            raise KeyFileError(f"line {number}: has an odd number of hexadecimal digits")
        if name in of_layers:
            raise KeyFileError(f"line {number}: {name} appears twice")
        if name:
            of_layers[name] = bytes.fromhex(digits)
        else:
            of_seeds.append(bytes.fromhex(digits))
    return Masters(of_seeds, **of_layers)
