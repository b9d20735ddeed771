"""`puzzle inspect`."""

import json
from datetime import UTC, datetime, timedelta

import click

from ... import puzzles
from ..._harness.values import written
from ...reference.puzzles import msr
from ...reference.puzzles.primes import PRIMES
from . import options


def date_of(expires: int) -> str:
    """Return a Unix time as people read it. Five bytes hold more than a `datetime` does."""
    try:
        return (
            f"{datetime.fromtimestamp(0, UTC) + timedelta(seconds=expires):%Y-%m-%d %H:%M:%S} UTC"
        )
    except OverflowError:
        return "after the year 9999"


def kind_of(message: puzzles.Message) -> str:
    """Return a message's kind, and what that means."""
    how = "minted" if message.kind in msr.MINTED_KINDS else "interactive"
    return f"{message.kind:02x} ({how}{', with a quotient' if message.kind & msr.QUOTIENT else ''})"


@click.command(epilog="\b\nExample:\n  itbref puzzle inspect --json < solution.hex")
@click.argument("message", default="-")
@click.option("--json", "in_json", is_flag=True, help="Print JSON, not text.")
def inspect(message: str, in_json: bool) -> None:
    """Show the fields of a challenge or a solution, in MESSAGE or on standard input.

    It needs no secret, and so does not tell whether the message is genuine or solved.
    """
    found = puzzles.inspect(options.read_message("message", message))
    fields = written(found._asdict())
    for name in ("root", "quotient"):
        if fields[name] is not None:
            fields[name] = fields[name].to_bytes(PRIMES[fields["prime_id"]].size).hex()
    if in_json:
        click.echo(json.dumps(fields, indent=1))
        return
    fields["kind"], fields["expires"] = (
        kind_of(found),
        f"{found.expires} ({date_of(found.expires)})",
    )
    if found.prime_id is not None:
        fields["prime_id"] = f"{found.prime_id:02x}"
    for name, value in fields.items():
        if value is not None:
            click.echo(f"{name.replace('_', ' ') + ':':12}{value}")
