"""`keygen` and `inspect`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from ..key import Key
from ..reference.key import Seeds
from ..reference.macs import MACS
from ..reference.primitives import ADAPTERS
from .options import (
    PATH,
    REVISION_NAMES,
    Command,
    load_key,
    new_key_option,
    refuse_to_replace_key,
    revision_option,
)
from .terminal import printable

DEFAULTS = Key.generate.__kwdefaults__ or {}


def setting(flag: str, **attributes: Any) -> Callable[[Command], Command]:
    """Return an option whose default is that of `Key.generate`."""
    default = DEFAULTS[flag.removeprefix("--").replace("-", "_")]
    return click.option(flag, default=default, show_default=True, **attributes)


@click.command(epilog="\b\nExample:\n  itbref keygen --primitive blake3 --key-bits 2048 -o my.key")
@setting("--revision", type=REVISION_NAMES)
@setting(
    "--primitive",
    metavar="NAME",
    help=f"One of {', '.join(ADAPTERS)}; or eight of one width, with commas, one for each seed.",
)
@setting("--key-bits", help="512 to 2048, and a multiple of the primitive's width.")
@setting("--nonce-bits", help="128, 256 or 512.")
@setting("--mac", type=click.Choice([*MACS, "none"], case_sensitive=False))
@setting("--chunk-size", help="Bytes of plaintext in each record, up to 64 MiB.")
@setting("--barrier-fill", help="Pixels added to a container's side: 1, 2, 4, 8, 16 or 32.")
@new_key_option
def keygen(output: Path, primitive: str, mac: str, **settings: Any) -> None:
    """Write a new key. It never overwrites a file."""
    refuse_to_replace_key(output)
    names = [name.strip() for name in primitive.split(",")]
    try:
        key = Key.generate(
            primitive=names[0] if len(names) == 1 else names,
            mac=None if mac == "none" else mac,
            **settings,
        )
    except ValueError as error:
        raise click.UsageError(printable(str(error).replace("_", "-", 1))) from None
    key.save(output)


@click.command()
@click.argument("path", type=PATH, metavar="KEY")
@revision_option
def inspect(path: Path, revision: str | None) -> None:
    """Show a key's parameters, and none of its secrets."""
    key = load_key(path, revision)
    per_seed = zip(Seeds._fields, key.primitives, strict=True)
    mixed = ", ".join(f"{seed}={primitive}" for seed, primitive in per_seed)
    for name, value in {
        "revision": key.revision,
        "label": printable(key.label),
        "mode": key.mode,
        "primitive": key.primitives[0] if len(set(key.primitives)) == 1 else mixed,
        "key bits": key.key_bits,
        "nonce bits": key.nonce_bits,
        "mac": key.mac or "none",
        "chunk size": key.chunk_size,
        "barrier fill": key.barrier_fill,
    }.items():
        click.echo(f"{name + ':':14}{value}")
