"""`trace`, for a client puzzle."""

import json
import os
import time
from collections.abc import Collection
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from .._text import escaped
from .._trace import puzzle_text
from .._trace.compare import TraceFileError
from .._trace.puzzle_cases import Exchange, watch_case
from .._trace.puzzle_steps import Step
from ..backend.selection import select
from ..puzzles import Bits, load_master, prime_id
from ..puzzles.client import MAX_DIFFICULTY
from ..puzzles.epochs import Epochs
from ..puzzles.gate import EPOCH_LENGTH
from ..puzzles.primes import kind_of
from ..reference.puzzles import minimalt, msr
from ..reference.puzzles.common import KEY_IDS, NONCE_SIZE, SECRET_SIZE, service_id
from ..reference.randomness import SeededRandom
from ..reference.stages import Backend
from .claims import Input
from .options import Command, naming
from .puzzle.options import BITS, SCHEME, family_option, read_message, text_option
from .terminal import warn

EXAMPLE_DIFFICULTY = 12
EXAMPLE_BITS: Bits = 130

OPTIONS = (
    click.option("--puzzle", type=SCHEME, help="Issue, solve and verify a puzzle of this scheme."),
    click.option("--solve", metavar="HEX", help="Solve this challenge, or with - standard input."),
    click.option("--verify", metavar="HEX", help="Verify this solution, or with - standard input."),
    text_option("--service", "Whom the puzzle's work is for."),
    text_option("--client", "Whom the puzzle is for."),
    text_option("--request", "What the work pays for (MSR only)."),
    click.option(
        "--difficulty", type=click.IntRange(0, MAX_DIFFICULTY), help="minimaLT's hidden bits."
    ),
    click.option("--bits", type=BITS, help="The size of MSR's prime."),
    family_option("Of MSR's prime."),
    click.option("--quotient", is_flag=True, help="Add MSR's quotient."),
    click.option("--mint", is_flag=True, help="Mint the MSR solution, with no challenge."),
    click.option(
        "--master",
        type=Input("master"),
        multiple=True,
        metavar="FILE",
        help="From `puzzle keygen`.",
    ),
    click.option(
        "--now", type=click.IntRange(0, 2**40), metavar="SECONDS", help="The server's Unix time."
    ),
)

# The options that each way of naming a puzzle takes, beside those of the output.
SERVER = ("service", "client", "master", "now")
TAKES = {
    "--puzzle minimalt": ("puzzle", *SERVER, "seed", "difficulty"),
    "--puzzle msr": ("puzzle", *SERVER, "seed", "request", "bits", "family", "quotient", "mint"),
    "--verify": ("verify", *SERVER, "request"),
    "--solve": ("solve", "service", "request"),
    "a puzzle's case": ("case",),
}
OUTPUT = ("against", "case_id", "named", "full", "show_keys", "in_json")
NAMES = {name for names in TAKES.values() for name in names} - {"seed", "case"}


def puzzle_options(command: Command) -> Command:
    """Add the options that only a puzzle takes."""
    for option in reversed(OPTIONS):
        command = option(command)
    return command


def given_flags() -> dict[str, str]:
    """Return the name of each parameter on the command line, with its spelling."""
    ctx = click.get_current_context()
    return {
        str(each.name): each.opts[-1] if isinstance(each, click.Option) else "IN"
        for each in ctx.command.params
        if ctx.get_parameter_source(str(each.name)) is ParameterSource.COMMANDLINE
    }


def is_asked_for() -> bool:
    """Return whether the options name a puzzle. Refuse those that need one, if they do not."""
    flags = given_flags()
    if flags.keys() & {"puzzle", "solve", "verify"}:
        return True
    for name in (name for name in flags if name in NAMES):
        raise click.UsageError(f"{flags[name]} needs --puzzle, --solve or --verify")
    return False


def refuse_others(what: str, allowed: Collection[str]) -> None:
    """Refuse an option that would be ignored."""
    for name, flag in given_flags().items():
        if name not in allowed:
            raise click.UsageError(f"{flag} does not go with {what}")


def exchange_of(given: dict[str, Any]) -> Exchange:
    """Return the server and the client. What is not given is as in the specification's examples."""
    exchange = Exchange()
    if not given["puzzle"]:  # The message is the user's, so the defaults are those of `puzzle`.
        exchange.client = exchange.request = b""
    if given["master"]:  # It may be in use, so no nonce may repeat.
        exchange.now, exchange.nonce = int(time.time()), os.urandom(NONCE_SIZE)
    for name in ("service", "client", "request", "now"):
        if given[name] is not None:
            setattr(exchange, name, given[name])
    if given["seed"] is not None:
        drawn = SeededRandom(given["seed"]).read(SECRET_SIZE + NONCE_SIZE)
        exchange.secrets = {exchange.key_id: drawn[:SECRET_SIZE]}
        exchange.nonce = drawn[SECRET_SIZE:]
    if given["master"]:
        if len(given["master"]) > 1:
            raise click.UsageError("a trace takes one --master: trace under each in turn")
        epochs = Epochs(load_master(given["master"][0]), service_id(exchange.service))
        epoch = exchange.now // EPOCH_LENGTH
        secrets, beacons = epochs.accepted_secrets(epoch), epochs.accepted_beacons(epoch)
        exchange.secrets = {e % KEY_IDS: secret.key for e, secret in secrets.items()}
        exchange.beacons = {e % KEY_IDS: beacon for e, beacon in beacons.items()}
        exchange.key_id = epoch % KEY_IDS
        warn(puzzle_text.SECRETS)
    return exchange


def steps_of(given: dict[str, Any], backend: Backend) -> list[Step]:
    """Do what the options say."""
    if given["puzzle"] == "minimalt":
        w = EXAMPLE_DIFFICULTY if given["difficulty"] is None else given["difficulty"]
        return list(exchange_of(given).whole(minimalt.KIND, w, backend))
    if given["puzzle"]:
        kind = kind_of(msr.MINTED if given["mint"] else msr.INTERACTIVE, given["quotient"])
        level = prime_id(given["bits"] or EXAMPLE_BITS, given["family"])
        return list(exchange_of(given).whole(kind, level, backend))

    verifies = given["verify"] is not None
    if given["service"] is None or (verifies and not given["master"]):
        needs = "--verify needs --master and" if verifies else "--solve needs"
        raise click.UsageError(f"{needs} --service")
    name, text = ("solution", given["verify"]) if verifies else ("challenge", given["solve"])
    message = read_message(name, text)
    if given["request"] and message[:1] == bytes([minimalt.KIND]):
        raise click.UsageError(f"--request does not go with a minimaLT {name}, which binds none")
    exchange = exchange_of(given)
    return [(exchange.verify if verifies else exchange.solve)(message, backend)]


def trace_puzzle(case: Path | None, described: Any, theirs: Any) -> None:
    """Trace the case from a file, or else the puzzle that the options name."""
    given = click.get_current_context().params
    if case:
        what = "a puzzle's case"
    elif given["puzzle"]:
        what = f"--puzzle {given['puzzle']}"
    else:
        what = "--solve" if given["verify"] is None else "--verify"
    refuse_others(what, (*TAKES[what], *OUTPUT))
    if given["against"]:
        if given["puzzle"] and given["master"] and None in (given["seed"], given["now"]):
            raise click.UsageError("--against with --master needs the other's --seed and --now")
        with naming(given["against"], TraceFileError):
            expected = puzzle_text.expectations(theirs)

    backend = select(given["named"])
    if case:
        with naming(case, TraceFileError):
            steps = [watch_case(described, backend)]
    else:
        steps = steps_of(given, backend)

    agrees = True
    if given["against"]:
        agrees, lines = puzzle_text.verdict(steps, expected)
    elif given["in_json"]:
        traces = [step.trace for step in steps]
        lines = json.dumps(traces if given["puzzle"] else traces[0], indent=1).splitlines()
    else:
        asked = {"--show-keys": given["show_keys"], "--full": given["full"]}
        whole = given["full"] and not given["master"]
        keys = [name for name, flag in puzzle_text.KEYS.items() if whole or asked[flag]]
        lines = puzzle_text.describe(steps, backend.name, given["full"], keys)
    click.echo("\n".join(map(escaped, lines)))
    if error := steps[-1].error:
        raise click.ClickException(f"{steps[-1].case['op']} refuses: {error}")
    if not agrees:
        raise SystemExit(1)
