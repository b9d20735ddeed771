"""The `interlocked` revision: upstream's wire of September 2026.

Only what differs from `frozen` is here, and its four other hashes are in old_hashes.py.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..chainhash import Counted, Seed
from ..outer.ciphers import OuterCipher
from ..pixels import Region
from ..settings import Parameters
from ..stages import Backend
from .frozen import LOCK_TAG, RANK_TAG, Frozen, pixel_floor
from .names import RevisionName
from .old_hashes import OLD_ADAPTERS, OLD_CIPHERS
from .outline import Outline


class Interlocked(Frozen):
    """Two nonces in the header, a 48-bit interlock, and one start pixel in each region."""

    name: RevisionName = "interlocked"
    weakness = (
        "the interlocked revision's MAC does not cover the interlock nonce,"
        " so an altered file can pass it and decrypt to other data"
    )

    adapters = OLD_ADAPTERS
    outer_ciphers: Mapping[str, OuterCipher] = OLD_CIPHERS
    interlocks: tuple[int, ...] = (48,)
    container_modes = ()
    modes_without_desync = ()
    has_added_fields = False
    has_derived_keys = False

    message_is_stream = False
    stream_prefix_size = 32
    record_prefix_size = 0

    checks_shape = False

    outline = Outline(LOCK_TAG)

    def nonce_parts(self, key: Parameters) -> Sequence[int]:
        """Both nonces are in the header, and the lanes have no heads (Interlocked 8.1)."""
        return 2 * key.nonce_size, 0, 0, 0

    def ranks(self, key: Parameters, nonce: bytes, backend: Backend) -> Counted:
        """Return H(0x03 ‖ LE64(g) ‖ 00 00 00 00, K) for each g (Interlocked 4)."""
        # A chain whose only group is the lock key K is one call of H under K.
        lock_key = replace(key.seeds.lock, components=self.lock_key(key, nonce, backend))
        return Counted(lock_key, RANK_TAG, bytes(8))

    def layer_2(self, key: Parameters, ranks: Counted, blocks: int, backend: Backend) -> None:
        """There is none."""

    def side(self, key: Parameters, encoded: Sequence[int], longest: Sequence[int]) -> int:
        """The size follows from the actual encodings, and so from the content (Interlocked 5)."""
        return self.side_to_hold(key, encoded)

    def least_pixels(self, key: Parameters) -> int:
        """Each region has at least the floor."""
        return 3 * pixel_floor(key)

    def region(
        self, key: Parameters, nonce: bytes, span: range, path: list[range], data: Counted
    ) -> Region:
        """The regions have the same noise hashes, which are not folded (Interlocked 7)."""
        return Region(path, Counted(key.seeds.noise, b"", nonce), data, folds_noise=False)

    def layer_1(
        self, key: Parameters, seed: Seed, nonce: bytes, n: int, start: int, backend: Backend
    ) -> None:
        """There is none."""


INTERLOCKED = Interlocked()
