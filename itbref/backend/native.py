"""The `Backend` protocol over a table of C kernels.

The kernels trust their arguments (backends/itb.h), so every length is checked here, and it is
the length of the very buffer that C receives.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from ..reference.chainhash import INPUT_LENGTHS, Counted
from ..reference.cobs import longest_encoding
from ..reference.interlock import BLOCK_SIZE, SLOT_SIZE
from ..reference.notation import Buffer
from ..reference.pixels import PIXEL_PAYLOAD, PIXEL_SIZE, Region
from ..reference.primitives import ADAPTERS
from ..reference.randomness import NOISE_KEY_SIZE, NoiseCipher
from ..reference.stages import Backend
from .extension import ffi, require
from .native_puzzles import NativePuzzleStages
from .threads import run_in_slices

MAX_COMPONENT_BYTES = 256

KEYSTREAM_KERNELS = {"aes256-ctr": "aes256_ctr", "chacha20": "chacha20_stream"}
MAX_KEYSTREAM = 16 * 2**32  # bytes, before the counter wraps

# Work is sliced in units of this many hashes (four tiles) or pixel indices. Less than one
# unit is not worth a thread.
SLICE_UNIT = 1536
UNITS_PER_SLICE = 12  # at most, so that Ctrl-C need not wait long for the slowest kernel

# Blocks and keystream bytes are cheaper, so their units are this many times as long. That also
# starts each slice where the kernels require: at a multiple of 4 blocks, or of 64 bytes.
BLOCK_SCALE = 8
KEYSTREAM_SCALE = 384


def has_kernel(hashes: Counted) -> bool:
    """Return whether the C kernels can compute `hashes`: they take only what ITB uses."""
    return (
        hashes.seed.adapter in ADAPTERS.values()
        and len(hashes.seed.components) <= MAX_COMPONENT_BYTES
        and len(hashes.head) <= 1
        and len(hashes.data(0)) in INPUT_LENGTHS
    )


def pointer(buffer: Buffer, writable: bool = False) -> Any:
    """Return `buffer` as a C array, whose len() is in bytes. It pins the buffer while it lives."""
    return ffi.from_buffer("uint8_t[]", buffer, require_writable=writable)


def overlay(tables: Iterable[Any]) -> dict[str, Any]:
    """Return the kernels by name, each from the last of the `itb_kernels` tables that has it."""
    return {
        field: getattr(table, field)
        for table in tables
        for field in dir(table)
        if getattr(table, field)
    }


class NativeBackend(NativePuzzleStages, Backend):
    """A C backend."""

    def __init__(
        self, name: str, kernels: Mapping[str, Any], noise_cipher: NoiseCipher, threads: int
    ) -> None:
        self.name = name
        self.noise_cipher = noise_cipher
        self.threads = threads
        self.slice_unit = SLICE_UNIT
        self._kernels = kernels

    def __repr__(self) -> str:
        return f"<backend {self.name}, threads={self.threads}>"

    def chain(self, hashes: Counted, count: int) -> bytes:
        kernel, c_hash = self._kernels["chain"], self._hash(hashes)
        out = bytearray(count * hashes.seed.adapter.width)
        c_out = pointer(out, writable=True)
        self._run(partial(kernel, c_hash, c_out), count)
        return bytes(out)

    def split(self, frame: memoryview, ranks: Counted, lanes: Sequence[memoryview]) -> None:
        kernel, c_ranks = self._kernels["split"], self._hash(ranks)
        c_frame, c_lanes = pointer(frame), [pointer(lane, writable=True) for lane in lanes]
        blocks = count_blocks(c_frame, c_lanes)
        self._run(partial(kernel, c_frame, c_ranks, c_lanes), blocks, BLOCK_SCALE)

    def merge(self, lanes: Sequence[memoryview], ranks: Counted, frame: memoryview) -> None:
        kernel, c_ranks = self._kernels["merge"], self._hash(ranks)
        c_frame, c_lanes = pointer(frame, writable=True), [pointer(lane) for lane in lanes]
        blocks = count_blocks(c_frame, c_lanes)
        self._run(partial(kernel, c_lanes, c_ranks, c_frame), blocks, BLOCK_SCALE)

    def cobs_encode(self, lane: memoryview, out: memoryview) -> int:
        c_lane, c_out = pointer(lane), pointer(out, writable=True)
        require(len(c_out) >= longest_encoding(len(c_lane)), "no room for the longest encoding")
        return int(self._kernels["cobs_encode"](c_lane, len(c_lane), c_out))

    def cobs_decode(self, payload: memoryview, out: memoryview) -> int | None:
        c_payload, c_out = pointer(payload), pointer(out, writable=True)
        require(len(c_out) >= len(c_payload), "the output must be as long as the payload")
        length = int(self._kernels["cobs_decode"](c_payload, len(c_payload), c_out))
        return None if length < 0 else length

    def embed(
        self, payloads: Sequence[memoryview], regions: Sequence[Region], container: memoryview
    ) -> None:
        c_payloads = [pointer(payload) for payload in payloads]
        self._pixels("embed", c_payloads, regions, pointer(container, writable=True))

    def extract(
        self, container: memoryview, regions: Sequence[Region], payloads: Sequence[memoryview]
    ) -> None:
        c_payloads = [pointer(payload, writable=True) for payload in payloads]
        self._pixels("extract", c_payloads, regions, pointer(container))

    def keystream(self, cipher: NoiseCipher, key: bytes, out: memoryview) -> None:
        kernel = self._kernels[KEYSTREAM_KERNELS[cipher]]
        c_key, c_out = pointer(key), pointer(out, writable=True)
        require(len(c_key) == NOISE_KEY_SIZE, f"the key must have {NOISE_KEY_SIZE} bytes")
        require(len(c_out) <= MAX_KEYSTREAM, "the keystream would repeat")
        self._run(partial(kernel, c_key, c_out), len(c_out), KEYSTREAM_SCALE)

    def _run(self, kernel: Callable[[int, int], None], total: int, scale: int = 1) -> None:
        run_in_slices(kernel, total, scale * self.slice_unit, UNITS_PER_SLICE, self.threads)

    def _hash(self, hashes: Counted) -> Any:
        """Return an `itb_hash`. cffi refuses a field that is too long, and zeroes the rest."""
        seed = hashes.seed
        require(has_kernel(hashes), f"{self.name} has no kernel for this hash, seed or input size")
        fields = {
            "kernel": self._kernels[seed.adapter.name],
            "words": seed.adapter.width // 8,
            "calls": len(seed.components) // seed.adapter.width,
            "length": len(hashes.head) + 4 + len(hashes.tail),
            "counter_at": len(hashes.head),
            "first": hashes.first % 2**32,
            "key": seed.fixed_key,
            "groups": seed.components,
            "data": hashes.head + bytes(4) + hashes.tail,
        }
        return ffi.new("itb_hash *", fields)

    def _pixels(
        self, stage: str, payloads: Sequence[Any], regions: Sequence[Region], container: Any
    ) -> None:
        """Run `embed` or `extract` on C arrays."""
        require(len(regions) == len(payloads) == 3, "there must be three regions and payloads")
        # Equal hashes get one struct, which tells the kernel to compute the noise words once.
        distinct = {hashes for region in regions for hashes in (region.noise, region.data)}
        c_hashes = {hashes: self._hash(hashes) for hashes in distinct}

        fields = []
        for region, payload in zip(regions, payloads, strict=True):
            runs = checked_runs(region, len(container) // PIXEL_SIZE)
            pixels = sum(length for _, length in runs)
            require(len(payload) == PIXEL_PAYLOAD * pixels, "a payload has 7 bytes for each pixel")
            c_runs = ffi.new("itb_run[]", runs)
            fields.append((c_hashes[region.noise], c_hashes[region.data], c_runs, pixels, payload))

        # A struct does not keep alive what it points to, so each call holds `fields` itself:
        # a helper thread may outlive this method if Ctrl-C interrupts the wait for it.
        kernel = self._kernels[stage]
        longest = max(len(payload) for payload in payloads) // PIXEL_PAYLOAD
        self._run(partial(kernel, fields, container), longest)


def count_blocks(frame: Any, lanes: Sequence[Any]) -> int:
    """Return the number of blocks that a frame and its lanes agree on."""
    blocks, rest = divmod(len(frame), BLOCK_SIZE)
    require(rest == 0, "a frame is a whole number of blocks")
    sizes = [len(lane) for lane in lanes]
    require(sizes == [SLOT_SIZE * blocks] * 3, "each of three lanes is a third of the frame")
    return blocks


def checked_runs(region: Region, container_pixels: int) -> list[tuple[int, int]]:
    """Return the start and length of each run of a path that stays inside the container."""
    runs = [run for run in region.path if run]
    inside = all(run.step == 1 and run.start >= 0 and run.stop <= container_pixels for run in runs)
    require(inside, "a path is made of consecutive pixels of the container")
    return [(run.start, len(run)) for run in runs]
