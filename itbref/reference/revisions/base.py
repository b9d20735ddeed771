"""What a revision decides."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

from ..interlock import Deal
from ..key import CoreKey
from ..outer.ciphers import OuterCipher
from ..pixels import Region
from ..primitives import Adapter
from ..randomness import RandomSource
from ..stages import Backend


class Revision(ABC):
    """The choices in which upstream's wires differ from one another."""

    name: str
    weakness: str | None  # what is at stake for someone who chooses this revision

    # Keys.
    adapters: Mapping[str, Adapter]
    outer_ciphers: Mapping[str, OuterCipher]
    interlocks: tuple[int, ...]  # in bits; the first is the default
    container_modes: tuple[int, ...]  # likewise, if there are any
    modes_without_desync: tuple[int, ...]  # those in which Layers I and II can be turned off
    seeds_may_repeat: bool  # If so, `noise` can stand in for `lock`.
    added_profile_fields: tuple[str, ...]  # in a key file, beyond those of Session 2.2

    # Wires.
    has_streams: bool
    message_is_stream: bool
    stream_prefix_size: int
    record_prefix_size: int
    flag_size: int

    # The specification's receiver, which a strict one goes beyond.
    checks_shape: bool  # whether it refuses W ≠ V, and bytes after a message
    cuts_uneven_lanes: bool  # to the shortest; if not, it extends them to the longest

    @abstractmethod
    def draw_nonces(self, key: CoreKey, random: RandomSource) -> bytes:
        """Draw the nonces: the first N bytes are the main one, and the last N the interlock's."""

    @abstractmethod
    def nonce_parts(self, key: CoreKey) -> Sequence[int]:
        """Return how many of those bytes go into the header, and then at the head of each lane."""

    @abstractmethod
    def deal(self, key: CoreKey, nonce: bytes, blocks: int, backend: Backend) -> Deal:
        """Return the ranks and the slots of a frame's blocks, given the interlock nonce."""

    @abstractmethod
    def side(self, key: CoreKey, encoded: Sequence[int], longest: Sequence[int]) -> int:
        """Return the container's side, from the actual and the longest COBS of each lane."""

    @abstractmethod
    def has_paths(self, key: CoreKey, pixels: int) -> bool:
        """Return whether `regions` is defined for a container of so many pixels."""

    @abstractmethod
    def regions(self, key: CoreKey, nonce: bytes, pixels: int, backend: Backend) -> list[Region]:
        """Return the path and the hashes of each region, given the main nonce."""
