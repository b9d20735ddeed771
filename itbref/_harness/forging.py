"""A sender that holds the key and breaks the rules: it changes records inside their pixels."""

from collections.abc import Sequence
from copy import copy
from typing import Any, Self

from ..reference.key import CoreKey
from ..reference.layout import Place, Record, cut_trailer
from ..reference.plans import plan_regions
from ..reference.randomness import RandomSource
from ..reference.record import read_container, seal_record, write_tag
from ..reference.stages import Backend
from ..reference.stream import message_place
from ..reference.workspace import Stages
from . import running


class Exposed:
    """A record with its payloads laid open. `bytes` of it is the record, with any changes to them.

    `bodies` and `trailer` are the same memory as `payloads`.
    """

    def __init__(self, key: CoreKey, record: Record, place: Place | None, backend: Backend) -> None:
        self.key, self.record, self.place, self._backend = key, record, place, backend
        self._hold(read_container(key, record, Stages(backend)))

    def _hold(self, payloads: Sequence[memoryview]) -> None:
        self.payloads = [memoryview(bytearray(payload)) for payload in payloads]
        self.bodies, self.trailer = cut_trailer(self.key, self.payloads)

    def __bytes__(self) -> bytes:
        return self.record.header + self.container(bytes(self.record.container))

    def container(self, noise: bytes) -> bytes:
        """Return the container that has these payloads, and the noise bits of `noise`."""
        key, record, backend = self.key, self.record, self._backend
        regions = plan_regions(backend, key, record.nonces[: key.nonce_size], record.pixels)
        return running.embed(backend, [*map(bytes, self.payloads)], regions, noise)

    def changed(self, payload: int, at: int, data: bytes) -> Self:
        """Return a copy in which `data` replaces some bytes of a payload."""
        twin = copy(self)
        twin._hold(self.payloads)
        twin.payloads[payload][at:][: len(data)] = data
        return twin

    def flipped(self, payload: int, at: int, bits: int) -> Self:
        """Return a copy in which some bits of a payload's byte are inverted."""
        return self.changed(payload, at, bytes([self.payloads[payload][at] ^ bits]))

    def tagged(self, flag: int) -> Self:
        """Return a copy that has this flag, and the right tag."""
        twin = self.changed(0, 0, b"")
        write_tag(self.key, twin.payloads, self.record.prefix, self.place, flag)
        return twin

    def terminator(self, payload: int) -> int:
        """Return where a payload's first zero is, or -1."""
        return bytes(self.bodies[payload]).find(0)


def forge(
    key: CoreKey, chunks: Sequence[bytes], is_stream: bool, random: RandomSource, backend: Backend
) -> tuple[bytes, list[Exposed]]:
    """Seal a stream of any chunks, or a message of one. Returns its prefix and its records."""
    prefix = random.read(key.revision.stream_prefix_size if is_stream else 0)
    place, records = Place(prefix, 0) if is_stream else message_place(key), []
    for number, chunk in enumerate(chunks, 1):
        final = place is not None and number == len(chunks)
        record = seal_record(key, chunk, place, final, random, Stages(backend))
        records.append(Exposed(key, record, place, backend))
        place = place and place.after(record)
    return prefix, records


def unchecked(key: CoreKey, **fields: Any) -> CoreKey:
    """Return the key with some fields set to values that it would refuse."""
    forbidden = copy(key)
    for name, value in fields.items():
        object.__setattr__(forbidden, name, value)
    return forbidden
