"""The eight seeds and the parameters of the core cipher (Triple 2, Frozen 1)."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING, NamedTuple

from .chainhash import Seed
from .interlock import INTERLOCKS, Interlock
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
    def has_own_lock(self) -> bool:
        """False if `noise` stands in for `lock` (Locksoup 1)."""
        return self.lock is not self.noise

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
    # For these two, 0 takes the revision's default. The mode stays 0 where there are none.
    interlock_bits: int = 0
    container_mode: int = 0
    desync: bool = True
    # If False, opening checks only what the specification's receiver does. No key file sets it.
    strict: bool = True

    def __post_init__(self) -> None:
        if not self.interlock_bits:
            object.__setattr__(self, "interlock_bits", self.revision.interlocks[0])
        if not self.container_mode and self.revision.container_modes:
            object.__setattr__(self, "container_mode", self.revision.container_modes[0])
        self._check_seeds()
        self._check_parameters()

    def _check_seeds(self) -> None:
        width = self.seeds.noise.adapter.width
        named = self.seeds._asdict().items()
        for name, seed in named:
            if seed.adapter.width != width:
                raise ValueError(f"the seeds noise and {name} have primitives of different widths")
            if seed.bits not in seed_sizes(width):
                raise ValueError(f"the seed {name} must have 512 to 2048 bits")
        for (name, seed), (other_name, other) in combinations(named, 2):
            if seed.components == other.components and not self.revision.seeds_may_repeat:
                raise ValueError(f"the seeds {name} and {other_name} have equal components")

    def _check_parameters(self) -> None:
        revision = self.revision
        if self.nonce_bits not in NONCE_BITS:
            raise ValueError(f"nonce_bits must be one of {NONCE_BITS}")
        if self.barrier_fill not in BARRIER_FILLS:
            raise ValueError(f"barrier_fill must be one of {BARRIER_FILLS}")
        if self.tag_stub not in TAG_STUBS:
            raise ValueError("tag_stub must be from 16 to 64")
        if self.interlock_bits not in revision.interlocks:
            raise ValueError(f"interlock must be one of {revision.interlocks} in {revision.name}")
        if self.interlock.rank_size > self.seeds.lock.adapter.width:
            raise ValueError(f"interlock {self.interlock_bits} needs a primitive of width 512")
        if self.container_mode not in (revision.container_modes or (0,)):
            raise ValueError(f"container_mode {self.container_mode} is not in {revision.name}")
        if not self.desync and self.container_mode not in revision.modes_without_desync:
            where = (
                f"container mode {self.container_mode}" if self.container_mode else revision.name
            )
            raise ValueError(f"desync cannot be turned off in {where}")

    @property
    def nonce_size(self) -> int:
        """N, in bytes."""
        return self.nonce_bits // 8

    @property
    def interlock(self) -> Interlock:
        """The size of the interlock."""
        return INTERLOCKS[self.interlock_bits]

    @property
    def trailer_size(self) -> int:
        """The bytes of tag and flag at the end of the last payload."""
        return TAG_SIZE + self.revision.flag_size if self.mac else 0
