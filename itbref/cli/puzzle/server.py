"""`puzzle keygen`, `issue`, `beacon` and `verify`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from ... import puzzles
from ...puzzles.gate import LIFETIME, MAX_LIFETIME
from ...puzzles.primes import SIZES
from ...reference.puzzles import minimalt, msr
from ..options import new_key_option
from . import options
from .stores import STORE_SUFFIX, opened_store

DIFFICULTY = click.IntRange(0, minimalt.MAX_DIFFICULTY)


def issuing_gate(masters: Sequence[Path], service: bytes, **settings: Any) -> puzzles.Gate:
    """Return a gate that will verify nothing, and so needs no store."""
    secrets = [*map(puzzles.load_master, masters)]
    return puzzles.Gate(service, secrets, puzzles.NoReplayProtection(), **settings)


@click.command(epilog="\b\nExample:\n  itbref puzzle keygen -o master.json")
@new_key_option
def keygen(output: Path) -> None:
    """Write a new master secret. It never overwrites a file."""
    puzzles.save_master(puzzles.generate_master(), output)


@click.command(
    epilog="\b\nExample:\n  itbref puzzle issue --master master.json --service example.org \\\n"
    "    --client 192.0.2.1 --scheme msr --bits 4106"
)
@options.master_option
@options.service_option
@options.text_option("--client", "Whom the puzzle is for, such as an address.", required=True)
@click.option("--scheme", type=options.SCHEME, default="minimalt", show_default=True)
@click.option("--difficulty", type=DIFFICULTY, help="minimaLT's hidden bits.  [default: 18]")
@click.option("--bits", type=options.BITS, help="The size of MSR's prime.  [default: 2058]")
@options.family_option("Of MSR's prime. `solve` and `verify` then need it too.")
@click.option("--quotient", is_flag=True, help="Ask for MSR's quotient. `verify` needs it too.")
@click.option(
    "--lifetime",
    type=click.IntRange(1, MAX_LIFETIME),
    default=LIFETIME,
    show_default=True,
    help="Seconds until it expires.",
)
def issue(
    masters: Sequence[Path], service: bytes, client: bytes, lifetime: int, **choice: Any
) -> None:
    """Print a challenge."""
    primes, kinds = options.enabled_primes(choice["family"]), msr.INTERACTIVE_KINDS
    gate = issuing_gate(masters, service, lifetime=lifetime, primes=primes, kinds=kinds)
    click.echo(gate.issue(client, **choice).hex())


@click.command(
    epilog="\b\nExample:\n  itbref puzzle beacon --master master.json --service example.org"
)
@options.master_option
@options.service_option
@click.option(
    "--fingerprints",
    type=click.IntRange(1, 2**20),
    metavar="N",
    help="Print instead the fingerprints of N beacons, from the current one on.",
)
def beacon(masters: Sequence[Path], service: bytes, fingerprints: int | None) -> None:
    """Print the current beacon, for `mint`. It changes every 5 minutes."""
    gate = issuing_gate(masters, service)
    for line in gate.fingerprints(fingerprints) if fingerprints else [gate.beacon()]:
        click.echo(line.hex())


@click.command(
    epilog="\b\nExample:\n  itbref puzzle verify --master master.json --service example.org \\\n"
    "    --client 192.0.2.1 < solution.hex"
)
@click.argument("solution", default="-")
@options.master_option
@options.service_option
@options.text_option("--client", "As given to `issue`. A minted solution has none.", default="")
@options.request_option
@click.option(
    "--store-file",
    type=click.Path(readable=False),
    metavar="FILE",
    help=f"Records what is accepted.  [default: each master's file, with {STORE_SUFFIX} added]",
)
@click.option("--store", metavar="URL", help="Record on this Redis server instead.")
@click.option("--allow-replays", is_flag=True, help="Record nothing, and so accept a replay.")
@click.option("--min-difficulty", type=DIFFICULTY, default=0, help="minimaLT's floor.")
@click.option(
    "--min-bits",
    type=click.IntRange(0, max(SIZES)),
    default=0,
    help="MSR's floor: the fewest bits of a prime.",
)
@click.option(
    "--mint-bits",
    type=click.IntRange(1, max(SIZES)),
    help="Accept minted solutions, if their prime has at least this many bits.",
)
@options.family_option("With proth, accept those primes too.")
@click.option("--quotient", is_flag=True, help="Accept solutions with a quotient too.")
def verify(
    solution: str,
    masters: Sequence[Path],
    service: bytes,
    client: bytes,
    request: bytes,
    store_file: str | None,
    store: str | None,
    allow_replays: bool,
    family: str,
    quotient: bool,
    **price: Any,
) -> None:
    """Accept a SOLUTION, or the one on standard input, once. A refusal exits with 1."""
    kinds = msr.INTERACTIVE_KINDS if price["mint_bits"] is None else msr.KINDS
    enabled = [kind for kind in kinds if quotient or not kind & msr.QUOTIENT]
    secrets, primes = [*map(puzzles.load_master, masters)], options.enabled_primes(family)
    message = options.read_message("solution", solution)
    with opened_store(masters, store, store_file, allow_replays) as replays:
        gate = puzzles.Gate(service, secrets, replays, kinds=enabled, primes=primes, **price)
        gate.verify(message, client, request)
    click.echo("accepted")
