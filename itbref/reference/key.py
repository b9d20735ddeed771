"""The eight seeds and the parameters of the core cipher (Triple 2)."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING, NamedTuple

from .chainhash import Seed
from .macs import TAG_SIZE, Mac

if TYPE_CHECKING:
    from .revisions import Revision

NONCE_BITS = (128, 256, 512)
BARRIER_FILLS = (1, 2, 4, 8, 16, 32)
TAG_STUBS = range(16, 65)

MAX_PLAINTEXT = 2**26  # bytes in one record
DEFAULT_CHUNK_SIZE = 2**24


def seed_sizes(width: int) -> range:
    """Return the allowed seed sizes, in bits, for a hash of `width` bytes (Triple 2.1)."""
    return range(512, 2048 + 1, 8 * width)


class Seeds(NamedTuple):
    """The eight seeds, in the order of Triple 2.2."""

    noise: Seed
    lock: Seed
    data1: Seed
    data2: Seed
    data3: Seed
    start1: Seed
    start2: Seed
    start3: Seed

    @property
    def data(self) -> tuple[Seed, ...]:
        """The data seed of each region."""
        return self.data1, self.data2, self.data3

    @property
    def start(self) -> tuple[Seed, ...]:
        """The start seed of each region."""
        return self.start1, self.start2, self.start3


@dataclass(frozen=True)
class CoreKey:
    """All that sealing and opening need. Raises ValueError for `bad_key` and `bad_config`."""

    revision: Revision
    seeds: Seeds
    mac: Mac | None
    nonce_bits: int = 512
    barrier_fill: int = 1
    tag_stub: int = 32

    def __post_init__(self) -> None:
        width = self.seeds.noise.adapter.width
        named = self.seeds._asdict().items()
        for name, seed in named:
            if seed.adapter.width != width:
                raise ValueError(f"the seeds noise and {name} have primitives of different widths")
            if seed.bits not in seed_sizes(width):
                raise ValueError(f"the seed {name} must have 512 to 2048 bits")
        for (name, seed), (other_name, other) in combinations(named, 2):
            if seed.components == other.components:
                raise ValueError(f"the seeds {name} and {other_name} have equal components")

        if self.nonce_bits not in NONCE_BITS:
            raise ValueError(f"nonce_bits must be one of {NONCE_BITS}")
        if self.barrier_fill not in BARRIER_FILLS:
            raise ValueError(f"barrier_fill must be one of {BARRIER_FILLS}")
        if self.tag_stub not in TAG_STUBS:
            raise ValueError("tag_stub must be from 16 to 64")

    @property
    def nonce_size(self) -> int:
        """N, in bytes."""
        return self.nonce_bits // 8

    @property
    def reserve(self) -> int:
        """R: room for a tag and a flag, counted even with no MAC (Triple 8)."""
        return (TAG_SIZE if self.mac else self.tag_stub) + 1
