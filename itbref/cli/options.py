"""Options that several commands share."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias, cast

import click

from .._keyfile.generate import listed_name
from .._paths import descriptor_of
from ..errors import Error, KeyFileError
from ..key import Key
from ..reference.revisions import REVISIONS
from ..reference.revisions.names import RevisionName
from .claims import Folder, Input, Output

Command: TypeAlias = Callable[..., None]

PATH, FOLDER = Input("input"), Folder()


class Names(click.Choice[Any]):
    """Takes one of some names, however `Key.generate` lets it be spelt."""

    def __init__(self, names: Iterable[str | int]) -> None:
        super().__init__(list(names))

    def normalize_choice(self, choice: Any, ctx: click.Context | None) -> str:
        return listed_name(str(choice), list(map(str, self.choices)))


class Seconds(click.FloatRange):
    """A time above zero."""

    name = "seconds"

    def __init__(self, most: float | None = None) -> None:
        super().__init__(0, most, min_open=True)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        seconds = super().convert(value, param, ctx)
        if math.isnan(seconds):
            self.fail("not a number", param, ctx)
        return seconds


REVISION_NAMES = Names(REVISIONS)

revision_option = click.option(
    "--revision", type=REVISION_NAMES, help="The revision, for a key that does not name its own."
)


def refuse_to_replace_key(ctx: click.Context, param: click.Parameter, path: Path) -> Path:
    """Stop if a new key's file exists."""
    if descriptor_of(path) is None and path.exists():
        raise click.ClickException(f"{path} exists, and a key is never overwritten")
    return path


new_key_option = click.option(
    "-o",
    "--output",
    type=Output("new key"),
    callback=refuse_to_replace_key,
    required=True,
    metavar="KEY",
    help="A new file, or - for standard output.",
)


@contextmanager
def naming(path: Path, kind: type[Error]) -> Iterator[None]:
    """Name the file in any error about its content."""
    try:
        yield
    except kind as error:
        raise kind(f"{path}: {error}") from None


def load_key(path: Path, revision: str | None) -> Key:
    """Read a key."""
    with naming(path, KeyFileError):
        return Key.load(path, cast(RevisionName | None, revision))
