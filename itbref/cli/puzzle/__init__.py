"""The `puzzle` commands."""

import click

from .calibrate import calibrate
from .client import mint, solve
from .inspect import inspect
from .server import beacon, issue, keygen, verify

EXAMPLE = """\b
Example:
  itbref puzzle keygen -o master.json
  itbref puzzle issue --master master.json --service example.org --client 192.0.2.1 |
    itbref puzzle solve --service example.org |
    itbref puzzle verify --master master.json --service example.org --client 192.0.2.1
"""


@click.group(
    commands=[keygen, issue, beacon, solve, mint, verify, inspect, calibrate], epilog=EXAMPLE
)
def puzzle() -> None:
    """Client puzzles: minimaLT and MSR.

    Challenges, solutions and beacons are printed, and read, as hexadecimal text.
    """
