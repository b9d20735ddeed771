"""`keygen`, `inspect`, `rekey` and `relabel`."""

import json
from pathlib import Path
from typing import Any

import click

from .._files import read_up_to
from .._keyfile.masters import MAX_SIZE, parse_masters
from .._keyfile.profiles import PROFILES
from .._text import printable
from ..errors import KeyFileError
from ..key import Key, insides
from ..reference.derived import MasterError
from ..reference.revisions.names import RevisionName
from ..reference.settings import Seeds
from .claims import Input
from .options import PATH, load_key, naming, new_key_option, revision_option
from .settings import OPTIONS, given_settings, setting_options, wrong_settings_as_usage

KEYGEN_EPILOG = f"""\b
Profiles:
{"".join(f"  {name}{chr(10)}" for name in PROFILES)}
\b
Examples:
  itbref keygen --primitive blake3 --key-bits 2048 -o my.key
  itbref keygen --profile streaming-aead-triple-mac-v1 -o layered.key
  itbref keygen --masters masters.txt -o shared.key
"""


@click.command(epilog=KEYGEN_EPILOG)
@setting_options(OPTIONS)
@click.option(
    "--masters",
    type=Input("file of masters"),
    metavar="FILE",
    help="Derive the key from the eight masters in FILE, each on its own line in hexadecimal."
    " Give - for standard input.",
)
@new_key_option
def keygen(masters: Path | None, output: Path, **options: Any) -> None:
    """Write a new key, which is random or derived from masters. It never overwrites a file."""
    settings = given_settings(options)
    with wrong_settings_as_usage():
        key = Key.generate(**settings) if masters is None else derived_key(masters, settings)
    key.save(output)


def derived_key(path: Path, settings: dict[str, Any]) -> Key:
    """Return the key that a file of masters gives. An error in those names the file."""
    with naming(path, KeyFileError):
        masters, pm, wm = parse_masters(read_up_to(path, MAX_SIZE))
        try:
            return Key.derive(masters, parallax_master=pm, wrapper_master=wm, **settings)
        except MasterError as error:
            raise KeyFileError(str(error)) from None


@click.command(epilog="\b\nExample:\n  itbref inspect my.key")
@click.argument("path", type=PATH, metavar="KEY")
@revision_option
@click.option("--json", "in_json", is_flag=True, help="Print JSON, not text.")
def inspect(path: Path, revision: str | None, in_json: bool) -> None:
    """Show a key's parameters and its fingerprint, and none of its secrets.

    Two people hold the same key if its fingerprint is the same for both.
    """
    key = load_key(path, revision)
    per_seed = zip(Seeds._fields, key.primitives, strict=True)
    mixed = ", ".join(f"{seed}={primitive}" for seed, primitive in per_seed)
    assumed = not (revision or insides(key).names_revision)
    if in_json:
        names = "revision label fingerprint mode key_bits lock_seed nonce_bits mac chunk_size"
        names += " barrier_fill interlock container_mode drbg wrapper palette segment"
        facts = {name: getattr(key, name) for name in names.split()}
        facts["primitives"] = dict(zip(Seeds._fields, key.primitives, strict=True))
        facts |= {"revision_assumed": assumed, "checked": insides(key).has_check}
        click.echo(json.dumps(facts | {"tag_stub": insides(key).tagstub or None}, indent=1))
        return
    for name, value in {
        "revision": key.revision + (" (assumed: the key names none)" if assumed else ""),
        "label": printable(key.label),
        "fingerprint": key.fingerprint,
        "checked": "yes" if insides(key).has_check else "no (`itbref relabel` gives it a check)",
        "mode": key.mode,
        "primitive": key.primitives[0] if len(set(key.primitives)) == 1 else mixed,
        "key bits": key.key_bits,
        "lock seed": None if key.lock_seed else "none",
        "nonce bits": key.nonce_bits,
        "mac": key.mac or "none",
        "tag stub": insides(key).tagstub or None,
        "chunk size": key.chunk_size,
        "barrier fill": key.barrier_fill,
        "interlock": key.interlock,
        "container mode": key.container_mode,
        "drbg": key.drbg,
        "wrapper": key.wrapper or "off",
        "parallax": ", ".join(key.palette or ["off"]),
        "segment": key.segment,
    }.items():
        if value is not None:
            click.echo(f"{name + ':':16}{value}")


@click.command(epilog="\b\nExample:\n  itbref rekey layered.key -o next.key")
@click.argument("path", type=PATH, metavar="KEY")
@revision_option
@new_key_option
def rekey(path: Path, revision: str | None, output: Path) -> None:
    """Write a copy of a key with new masters for its wrapper and parallax.

    The seeds and the MAC key stay the same, and KEY is left as it is. KEY must have a wrapper.
    """
    key = load_key(path, revision).rekey()
    key.save(output)
    notice = f"Keep {path}: files made under the old masters need the old key."
    click.echo(printable(notice), err=True)


@click.command(epilog="\b\nExample:\n  itbref relabel old.key -o checked.key")
@click.argument("path", type=PATH, metavar="KEY")
@revision_option
@click.option("--changed", is_flag=True, help="KEY was edited on purpose: ignore its old check.")
@new_key_option
def relabel(path: Path, revision: RevisionName | None, changed: bool, output: Path) -> None:
    """Write a copy of a key whose label holds its revision and a check, as a new key's does.

    The copy opens the same files, and is refused if it is ever damaged. KEY is left as it is.
    """
    key = Key.load(path, revision, changed=True) if changed else load_key(path, revision).relabel()
    key.save(output)
    click.echo(f"Revision {key.revision}, fingerprint {key.fingerprint}.", err=True)
