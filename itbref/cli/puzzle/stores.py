"""The replay store of `puzzle verify`."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import click

from ... import puzzles
from ..._paths import descriptor_of

STORE_SUFFIX = ".replays"


class EveryFile:
    """Several stores, each of which must take an id.

    Two commands that both accept a solution share its master, and so the store beside that. All
    take the stores in one order, so that of two that race, one wins.
    """

    def __init__(self, paths: set[Path]) -> None:
        self._stores = [*map(puzzles.SqliteStore, sorted(paths))]

    def record(self, replay_id: bytes, expires: int, now: int, lifetime: int) -> bool:
        """See `Store.record`."""
        for store in self._stores[1:]:
            _ = store.occupancy  # If one cannot be used, the solution stays unused in all.
        return all(store.record(replay_id, expires, now, lifetime) for store in self._stores)


def store_beside(master: Path) -> Path:
    """Return the default store's file. Every symbolic link to a master leads to the same one."""
    target = master.resolve()
    if not target.is_file():
        raise click.UsageError(
            "the master is not a regular file, so no replay store can be kept beside it;"
            " name one with --store-file or --store"
        )
    return target.with_name(target.name + STORE_SUFFIX)


@contextmanager
def opened_store(
    masters: Sequence[Path], url: str | None, file: str | None, allow_replays: bool
) -> Iterator[puzzles.Store]:
    """Yield the store that the options choose."""
    if (url is not None) + (file is not None) + allow_replays > 1:
        raise click.UsageError("give only one of --store, --store-file and --allow-replays")
    if allow_replays:
        yield puzzles.NoReplayProtection()
        return
    if url is None:
        if file is not None and (file == "-" or descriptor_of(file) is not None):
            raise click.UsageError("--store-file takes the name of a file, and not a stream")
        paths = {*map(store_beside, masters)} if file is None else {Path(file)}
        try:
            yield EveryFile(paths)
        except puzzles.PuzzleError as error:
            # Leaving a store that exists would let in again all that it has recorded.
            if error.reason != "unavailable" or file is not None or any(map(Path.is_file, paths)):
                raise
            advice = f"{error.args[1]}; --store-file names another place"
            raise puzzles.PuzzleError(error.reason, advice) from error
        return
    try:
        store = puzzles.RedisStore(url)
    except ModuleNotFoundError as error:
        raise click.ClickException(str(error)) from None
    with closing(store):
        yield store
