"""A revision in which some values are replaced on their way from one stage to the next."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..reference.chainhash import Counted
from ..reference.interlock import Deal
from ..reference.notation import WORD, integer, integers, le
from ..reference.paths import Path, positions
from ..reference.pixels import Region, noise_position
from ..reference.revisions import Revision
from ..reference.settings import Parameters
from ..reference.stages import Backend

STAGES = ("ranks", "slots", "paths", "noise_positions", "data_words")


@dataclass(frozen=True, kw_only=True)
class Edited(Counted):
    """Hashes with each entry edited. Only the reference asks for entries one by one."""

    edit: Callable[[int, bytes], bytes]

    def entry(self, i: int) -> bytes:
        return self.edit(i, super().entry(i))


def variant(base: Revision, replace: Mapping[str, Callable[..., Any]]) -> Revision:
    """Return `base`, with a function in place of some of the STAGES. Its seeds may be equal."""
    for stage, function in replace.items():
        if stage not in STAGES:
            raise ValueError(f"replace takes the stages {', '.join(STAGES)}; not {stage!r}")
        if not callable(function):
            raise TypeError(f"the replacement for {stage} must be a function")
    made: Revision = type(base.name, (Variant, type(base)), {"_replace": dict(replace)})()
    return made


def replaced_stages(revision: Revision) -> list[str]:
    """Return the names of the stages that a revision's variant replaces."""
    return list(revision._replace) if isinstance(revision, Variant) else []


class Variant(Revision):
    """Stands before any revision's class, and edits what that answers."""

    seeds_may_repeat = True
    _replace: Mapping[str, Callable[..., Any]]

    def deal(self, key: Parameters, nonce: bytes, blocks: int, backend: Backend) -> Deal:
        deal = super().deal(key, nonce, blocks, backend)
        if "ranks" in self._replace:
            edit = partial(self._ranks, deal.interlock.rank_size)
            deal = deal._replace(ranks=Edited(**vars(deal.ranks), edit=edit))
        if "slots" in self._replace:
            paths = [self._path("slots", path, lane) for lane, path in enumerate(deal.paths)]
            deal = deal._replace(paths=paths)
        return deal

    def regions(self, key: Parameters, nonce: bytes, pixels: int, backend: Backend) -> list[Region]:
        regions = []
        for i, region in enumerate(super().regions(key, nonce, pixels, backend)):
            if "paths" in self._replace:
                region = region._replace(path=self._path("paths", region.path, i))
            if "noise_positions" in self._replace:
                edit = partial(self._noise, region.folds_noise, i)
                region = region._replace(noise=Edited(**vars(region.noise), edit=edit))
            if "data_words" in self._replace:
                region = region._replace(
                    data=Edited(**vars(region.data), edit=partial(self._data, i))
                )
            regions.append(region)
        return regions

    def _number(self, stage: str, bits: int, value: int, *where: int) -> int:
        number = self._replace[stage](value, *where)
        if not isinstance(number, int) or not 0 <= number < 2**bits:
            raise ValueError(f"the replacement for {stage} must return an int of {bits} bits")
        return number

    def _path(self, stage: str, path: Path, i: int) -> Path:
        order = list(self._replace[stage](list(positions(path)), i))
        if sorted(order) != sorted(positions(path)):
            raise ValueError(f"the replacement for {stage} must return the same positions")
        return [range(position, position + 1) for position in order]

    def _ranks(self, size: int, group: int, entry: bytes) -> bytes:
        ranks = enumerate(integers(entry, size), group * len(entry) // size)
        return b"".join(le(self._number("ranks", 8 * size, rank, k), size) for k, rank in ranks)

    def _noise(self, folded: bool, region: int, p: int, entry: bytes) -> bytes:
        usual = noise_position(entry, folded)
        pos = self._number("noise_positions", 3, usual, region, p)
        # A hash that is less than 8 is its own noise position, folded or not.
        return entry if pos == usual else le(pos, len(entry))

    def _data(self, region: int, p: int, entry: bytes) -> bytes:
        word = self._number("data_words", 8 * WORD, integer(entry[:WORD]), region, p)
        return le(word, WORD) + entry[WORD:]
