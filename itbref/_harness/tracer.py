"""Every intermediate value of a record, taken by watching the real pipeline call its stages."""

from collections.abc import Iterable, Iterator, Sequence
from math import isqrt
from typing import Any

from ..reference.chainhash import Counted
from ..reference.chords import Chords
from ..reference.desync import Layer1
from ..reference.interlock import Deal, Interlock
from ..reference.key import CoreKey
from ..reference.notation import WORD, ceil_div, chunks, integer
from ..reference.paths import positions
from ..reference.pixels import Region, noise_position
from ..reference.revisions.frozen import start_pixel
from ..reference.stages import Backend
from . import running
from .calls import Call
from .recorder import Recorder
from .values import numbers, written

TRACED_PIXELS = 8


def words(values: Iterable[int]) -> list[str]:
    """Return 64-bit numbers as a trace holds them."""
    return [f"{value:016x}" for value in values]


def chord_fields(chords: Chords) -> dict[str, Any]:
    """Return what a trace shows of container mode 3 (Frozen 18.2)."""
    pi, rho, digest = words((chords.pi, chords.rho, chords.digest))
    return {"es": chords.es, "pi": pi, "rho": rho, "lengths": chords.lengths, "digest": digest}


def layer_1_fields(layer: Layer1) -> dict[str, Any]:
    """Return a region's entry in `layer1`."""
    chords = chord_fields(layer.chords) if layer.chords else {}
    parts = {"cuts": layer.cuts, "order": layer.order, "z": words(layer.z)}
    return {"words": words(layer.words)} | chords | parts


def origins(
    key: CoreKey, regions: Sequence[Region], backend: Backend
) -> list[tuple[int, Layer1 | None]]:
    """Return what each region's path was made from: its start pixel, and Layer I if it has that."""
    found = []
    for seed, region in zip(key.seeds.start, regions, strict=True):
        nonce, n = region.data.tail, region.pixels
        start = start_pixel(seed, nonce, n, backend)
        found.append((start, key.revision.layer_1(key, seed, nonce, n, start, backend)))
    return found


def observed_masks(
    backend: Backend, interlock: Interlock, ranks: Counted, blocks: int
) -> list[list[str]]:
    """Return S0, S1 and S2 of each block: where `backend` merges a lane of all ones."""
    deal, masks = Deal.in_order(interlock, ranks, blocks), []
    for full in range(3):
        lanes = [bytes([0xFF if i == full else 0]) * interlock.slot_size * blocks for i in range(3)]
        masks.append(numbers(running.merge(backend, lanes, deal), interlock.block_size))
    return [list(three) for three in zip(*masks, strict=True)]


def steps(region: Region, backend: Backend, count: int) -> Iterator[tuple[int, int, int]]:
    """For p below `count`, yield the noise word, pos and d, as `backend` hashes them."""
    noise, data = (
        chunks(backend.chain(hashes, count), hashes.seed.adapter.width)
        for hashes in (region.noise, region.data)
    )
    for a, d in zip(noise, data, strict=True):
        yield integer(a[:WORD]), noise_position(a, region.folds_noise), integer(d[:WORD])


def sizes(regions: Sequence[Region]) -> dict[str, Any]:
    """Return the fields that say how large the container is."""
    pixels = [region.pixels for region in regions]
    return {"side": isqrt(sum(pixels)), "region_pixels": pixels}


class Tracer(Recorder):
    """Notes in `traces` what each record held, as it is sealed or opened under `key`.

    A trace has the fields of Frozen 18.2 and Interlocked 13, in the order of the pipeline. A
    `full` one has every pixel, and not only the first few. It adds `slots`, `paths` and
    `container`.
    """

    def __init__(self, base: Backend, key: CoreKey, full: bool = False) -> None:
        super().__init__(base)
        self.key, self.full, self._interlock_nonce = key, full, b""
        self.traces: list[dict[str, Any]] = []

    def note(self, call: Call, result: Any) -> None:
        traces = self.traces
        match call:
            # The last such input before a deal is the lock key's.
            case "chain", {"hashes": hashes} if hashes.seed == self.key.seeds.lock:
                self._interlock_nonce = hashes.data(0)[1:]
            case "split", {"frame": frame, "deal": deal}:
                traces.append({"frame": frame.hex(), **self._dealing(frame, deal)})
            case "cobs_encode", {"lane": lane}:
                self._append(lanes=lane, cobs=result)
            case "embed", {"payloads": payloads, "regions": regions}:
                traces[-1] |= sizes(regions) | {"payloads": written(payloads)}
                traces[-1] |= self._placing(regions) | self._container(result)
            case "extract", {"regions": regions, "container": container}:
                traces.append(sizes(regions) | self._container(container) | self._placing(regions))
                traces[-1]["payloads"] = written(result)
            case "cobs_decode", {"payload": payload}:
                self._append(cobs=payload.partition(b"\0")[0], lanes=result)
            case "merge", {"deal": deal}:
                traces[-1] |= self._dealing(result, deal) | {"frame": result.hex()}

    def _append(self, **fields: bytes | None) -> None:
        for name, value in fields.items():
            self.traces[-1].setdefault(name, []).append(written(value))

    def _container(self, container: bytes) -> dict[str, Any]:
        return {"container": container.hex()} if self.full else {}

    def _dealing(self, frame: bytes, deal: Deal) -> dict[str, Any]:
        """Return the fields that say how the frame is dealt."""
        interlock, ranks, width = deal.interlock, deal.ranks, deal.ranks.seed.adapter.width
        blocks = len(frame) // interlock.block_size
        hashes = self.base.chain(ranks, ceil_div(interlock.rank_size * blocks, width))
        trace: dict[str, Any] = {"lock_key": numbers(ranks.seed.components[:width], WORD)}
        if any(self.key.revision.nonce_parts(self.key)[1:]):  # The nonce travels in the lanes.
            trace["interlock_nonce"] = self._interlock_nonce.hex()
            trace["nonce_fold"] = ranks.tail[4:][::-1].hex()
        if layer := self.key.revision.layer_2(self.key, ranks, blocks, self.base):
            path = list(positions(layer.path))
            trace["layer2"] = {"words": words(layer.words), "shifts": layer.shifts, "path": path}
        if self.full:
            trace["slots"] = [list(positions(path)) for path in deal.paths]
        trace["ranks"] = numbers(hashes, interlock.rank_size)[:blocks]
        return trace | {"masks": observed_masks(self.base, interlock, ranks, blocks)}

    def _placing(self, regions: Sequence[Region]) -> dict[str, Any]:
        """Return the fields that say where the payloads go, and what hides them."""
        found = origins(self.key, regions, self.base)
        trace: dict[str, Any] = {"start_pixels": [start for start, _ in found]}
        if layer1 := [layer_1_fields(layer) for _, layer in found if layer]:
            trace["layer1"] = layer1
        if self.full:
            trace["paths"] = [list(positions(region.path)) for region in regions]
        seen = [
            list(steps(region, self.base, region.pixels if self.full else TRACED_PIXELS))
            for region in regions
        ]
        if not regions[0].folds_noise:
            trace["noise_words"] = words(noise for noise, _, _ in seen[0])
        if regions[0].folds_noise or self.full:
            trace["noise_positions"] = [[pos for _, pos, _ in each] for each in seen]
        return trace | {"data_words": [words(d for _, _, d in each) for each in seen]}
