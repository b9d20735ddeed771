"""Every intermediate value of a record, taken by watching the real pipeline call its stages."""

from collections.abc import Sequence
from math import isqrt
from typing import Any

from ..reference.chainhash import Counted
from ..reference.interlock import BLOCK_SIZE, RANK_SIZE, SLOT_SIZE
from ..reference.notation import WORD, ceil_div, integers
from ..reference.pixels import PIXEL_SIZE, Region
from ..reference.puzzles.stages import ReferencePuzzleStages
from ..reference.randomness import NoiseCipher
from ..reference.stages import Backend

TRACED_PIXELS = 8


def numbers(data: bytes, size: int) -> list[str]:
    """Return the little-endian integers in `data` as hexadecimal numbers."""
    return [f"{value:0{2 * size}x}" for value in integers(data, size)]


def observed_masks(backend: Backend, ranks: Counted, blocks: int) -> list[list[str]]:
    """Return S0, S1 and S2 of each block: where `backend` merges a lane of all ones."""
    masks = []
    for full in range(3):
        lanes = [bytes([0xFF if i == full else 0]) * SLOT_SIZE * blocks for i in range(3)]
        frame = bytearray(BLOCK_SIZE * blocks)
        backend.merge([memoryview(lane) for lane in lanes], ranks, memoryview(frame))
        masks.append(numbers(bytes(frame), BLOCK_SIZE))
    return [list(three) for three in zip(*masks, strict=True)]


class Tracer(ReferencePuzzleStages, Backend):
    """Passes each stage of the cipher on, and notes in `traces` what each sealed record held.

    A trace has the fields of Triple 14.1, in the order in which the pipeline makes them.
    """

    def __init__(self, inner: Backend) -> None:
        self.inner = inner
        self.name, self.noise_cipher = inner.name, inner.noise_cipher
        self.traces: list[dict[str, Any]] = []

    def split(self, frame: memoryview, ranks: Counted, lanes: Sequence[memoryview]) -> None:
        self.inner.split(frame, ranks, lanes)
        blocks = len(frame) // BLOCK_SIZE
        groups = ceil_div(RANK_SIZE * blocks, ranks.seed.adapter.width)
        trace = {
            "frame": frame.hex(),
            "lock_key": numbers(ranks.seed.components[: ranks.seed.adapter.width], WORD),
            "ranks": numbers(self.inner.chain(ranks, groups), RANK_SIZE)[:blocks],
            "masks": observed_masks(self.inner, ranks, blocks),
            "lanes": [lane.hex() for lane in lanes],
            "cobs": [],
        }
        self.traces.append(trace)

    def cobs_encode(self, lane: memoryview, out: memoryview) -> int:
        length = self.inner.cobs_encode(lane, out)
        self.traces[-1]["cobs"].append(out[:length].hex())
        return length

    def embed(
        self, payloads: Sequence[memoryview], regions: Sequence[Region], container: memoryview
    ) -> None:
        self.inner.embed(payloads, regions, container)
        self.traces[-1] |= {
            "side": isqrt(len(container) // PIXEL_SIZE),
            "region_pixels": [region.pixels for region in regions],
            "start_pixels": [
                region.path[0].start - min(run.start for run in region.path) for region in regions
            ],
            "noise_words": self._first_words(regions[0].noise),
            "data_words": [self._first_words(region.data) for region in regions],
            "payloads": [payload.hex() for payload in payloads],
        }

    def _first_words(self, hashes: Counted) -> list[str]:
        words = numbers(self.inner.chain(hashes, TRACED_PIXELS), WORD)
        return words[:: hashes.seed.adapter.width // WORD]

    def chain(self, hashes: Counted, count: int) -> bytes:
        return self.inner.chain(hashes, count)

    def merge(self, lanes: Sequence[memoryview], ranks: Counted, frame: memoryview) -> None:
        self.inner.merge(lanes, ranks, frame)

    def cobs_decode(self, payload: memoryview, out: memoryview) -> int | None:
        return self.inner.cobs_decode(payload, out)

    def extract(
        self, container: memoryview, regions: Sequence[Region], payloads: Sequence[memoryview]
    ) -> None:
        self.inner.extract(container, regions, payloads)

    def keystream(self, cipher: NoiseCipher, key: bytes, out: memoryview) -> None:
        self.inner.keystream(cipher, key, out)
