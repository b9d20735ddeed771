"""What a revision decides."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from ..chainhash import Counted
from ..key import CoreKey
from ..pixels import Region
from ..primitives import Adapter
from ..randomness import RandomSource
from ..stages import Backend


class Nonces(NamedTuple):
    """The random values that make a record unique."""

    main: bytes
    interlock: bytes


class Place(NamedTuple):
    """Where a record stands in a stream. A message's record has no place."""

    stream_id: bytes
    offset: int  # the pixels of all earlier records


class Revision(Protocol):
    """The choices in which upstream's wires differ from one another."""

    name: str
    adapters: Mapping[str, Adapter]
    stream_prefix_size: int
    weakness: str | None  # what is at stake for someone who chooses this revision

    def draw_nonces(self, key: CoreKey, random: RandomSource) -> Nonces:
        """Draw a record's nonces."""

    def header_size(self, key: CoreKey) -> int:
        """Return the size of a header, which ends with the container's width and height."""

    def write_nonces(self, nonces: Nonces) -> bytes:
        """Return the part of the header before the width and height."""

    def read_nonces(self, key: CoreKey, header: bytes) -> Nonces:
        """Invert `write_nonces`."""

    def ranks(self, key: CoreKey, nonces: Nonces, backend: Backend) -> Counted:
        """Return the hashes that give the interlock its ranks."""

    def side(self, key: CoreKey, encoded_lengths: Sequence[int]) -> int:
        """Return the container's width, which is also its height."""

    def regions(self, key: CoreKey, nonces: Nonces, pixels: int, backend: Backend) -> list[Region]:
        """Return the path and the hashes of each region."""

    def tag_suffix(self, place: Place | None, flag: int) -> bytes:
        """Return what the MAC reads after the payloads."""
