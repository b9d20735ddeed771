"""`backends`."""

import click

from ..backend import cpu, selection
from .terminal import printable


@click.command(epilog="\b\nExample:\n  ITBREF_DISABLE_CPU_FEATURES=vaes itbref backends")
def backends() -> None:
    """List each backend, its tier, and whether it can run here."""
    obstacles = {name: selection.obstacle(name) for name in selection.NAMES}
    click.echo(f"CPU: {printable(cpu.this_cpu().name)}")
    for name, obstacle in obstacles.items():
        if obstacle:
            click.echo(f"{name:11}not usable: {printable(obstacle)}")
        else:
            click.echo(f"{name:11}usable, {selection.description(name)}")
    click.echo(f"Selected: {selection.select().name}")
