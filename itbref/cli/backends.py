"""`backends`."""

import json
from typing import Any

import click

from .._text import printable
from ..backend import cpu, selection
from ..backend.tiers import NATIVE, losses


def description(name: str) -> str:
    """Say at which tier a usable backend runs, and what it rests on."""
    if name not in NATIVE:
        return "pure Python"
    needs, level = NATIVE[name].needs, selection.tier(name).level
    return f"tier {level}; " + (f"has {', '.join(needs)}" if needs else "needs no CPU feature")


def facts(name: str, refusal: str | None) -> dict[str, Any]:
    """Return a backend's entry in the JSON."""
    in_c = name in NATIVE
    return {
        "name": name,
        "usable": not refusal,
        "reason": refusal,
        "tier": selection.tier(name).level if in_c and not refusal else None,
        "needs": list(NATIVE[name].needs) if in_c else [],
        "losses": [] if refusal else losses(name, selection.usable_features()),
    }


@click.command(epilog="\b\nExample:\n  ITBREF_DISABLE_CPU_FEATURES=vaes itbref backends")
@click.option("--json", "in_json", is_flag=True, help="Print JSON, not text.")
def backends(in_json: bool) -> None:
    """List each backend, its tier, and whether it runs here and passes its self-test."""
    refusals = {name: selection.refusal(name) for name in selection.NAMES}
    if in_json:
        listed = [facts(name, refusal) for name, refusal in refusals.items()]
        report = {"cpu": cpu.this_cpu().name, "backends": listed}
        click.echo(json.dumps(report | {"selected": selection.select().name}, indent=1))
        return
    click.echo(f"CPU: {printable(cpu.this_cpu().name)}")
    for name, refusal in refusals.items():
        if refusal:
            click.echo(f"{name:11}not usable: {printable(refusal)}")
        else:
            notes = [description(name), *losses(name, selection.usable_features())]
            click.echo(f"{name:11}usable, {'; '.join(notes)}")
    click.echo(f"Selected: {selection.select().name}")
