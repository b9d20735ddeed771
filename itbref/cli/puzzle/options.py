"""What the `puzzle` commands share: options, and messages as hexadecimal text."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from ...errors import PuzzleError
from ...puzzles import PLAIN_PRIMES, PROTH_PRIMES
from ...puzzles.primes import FAMILIES, SCHEMES, SIZES
from ..claims import Input, claim
from ..files import read_up_to
from ..options import Command
from ..streams import STDIN

MAX_TEXT = 2**16  # bytes; the longest solution has 4,136 digits

BITS = click.Choice(SIZES)
SCHEME = click.Choice(SCHEMES, case_sensitive=False)


def text_option(flag: str, help: str, **attributes: Any) -> Callable[[Command], Command]:
    """Return an option whose text reaches the command as the bytes that were typed."""
    return click.option(flag, type=os.fsencode, metavar="TEXT", help=help, **attributes)


def family_option(help: str) -> Callable[[Command], Command]:
    """Return `--family`."""
    names = click.Choice(FAMILIES, case_sensitive=False)
    return click.option("--family", type=names, default="plain", help=help)


def claim_each(context: click.Context, option: object, paths: tuple[Path, ...]) -> tuple[Path, ...]:
    """A role has one file, and the last master has taken that of the option."""
    for number, path in enumerate(paths[:-1], 1):
        claim(path, f"master number {number}")
    return paths


service_option = text_option("--service", "Whom the work is for.", required=True)
request_option = text_option("--request", "What the work pays for (MSR only).", default="")
master_option = click.option(
    "--master",
    "masters",
    type=Input("master"),
    multiple=True,
    required=True,
    callback=claim_each,
    metavar="FILE",
    help="The file of `puzzle keygen`. Repeat it to rotate: the first issues, and each verifies.",
)


def enabled_primes(family: str) -> frozenset[int]:
    """Return the plain primes, and the Proth primes too if they are asked for."""
    return PLAIN_PRIMES | PROTH_PRIMES if family == "proth" else PLAIN_PRIMES


def read_message(name: str, argument: str) -> bytes:
    """Return the bytes that an argument spells, or standard input if it is `-`."""
    text = read_up_to(claim(STDIN, name), MAX_TEXT) if argument == "-" else os.fsencode(argument)
    if len(text) > MAX_TEXT:
        raise PuzzleError("malformed", f"the {name} is longer than {MAX_TEXT} characters")
    try:
        return bytes.fromhex("".join(text.decode("utf-8-sig").split()))
    except ValueError:
        problem = f"the {name} must be pairs of hexadecimal digits, in ASCII or UTF-8"
        raise PuzzleError("malformed", f"{problem}; to read a file, use < FILE") from None
