"""The cases that are too large for a vector file. A C backend makes them when they are needed."""

from collections.abc import Iterator
from functools import cache
from math import isqrt

from .._harness.forging import unchecked
from .._harness.running import seal
from .._vectors import check_file, own_folder
from .._vectors.boundaries import MAC, PAST_16_BITS, entry, key_with, side_of, smallest
from .._vectors.cases import Case
from ..backend.selection import select
from ..errors import BackendError
from ..reference.key import CoreKey
from ..reference.layout import MAX_PIXELS
from ..reference.randomness import NOISE_KEY_SIZE, SeededRandom
from ..reference.revisions import Revision
from ..reference.stages import REFERENCE, Backend

QUICKEST = "siphash24"  # in most ports, which have no AES instructions

CHUNK = 20_000  # bytes, in the long stream

NO_C = "it needs a C backend, and itbref has none here"


@cache
def checked_backend(revision: Revision) -> Backend:
    """Return the fastest backend, once it has given the reference's wires of the revision.

    ITBREF_BACKEND has no say, since it may name the very backend that a tool is using.
    """
    backend = select("auto")
    if backend is not REFERENCE:
        path = own_folder() / f"conformance-{revision.name}.json"
        for failure in check_file(path, backend).failures:
            raise BackendError(f"itbref's own backend {backend.name} fails {path.name}: {failure}")
    return backend


class QuickRandom(SeededRandom):
    """Like its base, but bulk draws come from a backend's keystream."""

    def __init__(self, seed: bytes, backend: Backend) -> None:
        super().__init__(seed)
        self._backend = backend

    def fill(self, out: memoryview) -> None:
        """Overwrite `out`."""
        self._backend.keystream(self._backend.noise_cipher, self.read(NOISE_KEY_SIZE), out)


def ramp(revision: Revision, primitive: str) -> Iterator[Case]:
    """Yield ever longer records, of which the last has a length past 2^24."""
    settings = smallest(revision, primitive, mac=MAC)
    settings |= {"container_mode": 3} if revision.container_modes else {}  # It multiplies sizes.
    for length in (2**17, PAST_16_BITS, 2**24 + 1000):
        fault = "keeps a length, or a position in the container, in 24 bits"
        yield entry("counters-24", f"length-{length}", fault, length, **settings)


def long_stream(revision: Revision, primitive: str) -> Iterator[Case]:
    """Yield a stream whose offset goes past 2^24 pixels, which is a wire of 128 MiB."""
    if revision.has_streams:  # The barrier fill makes pixels at half the cost of content.
        settings = smallest(revision, primitive, mac=MAC, barrier_fill=32, content="00")
        length = CHUNK * (2**24 // side_of(key_with(revision, settings), CHUNK) ** 2 + 2)
        fault = "keeps a stream's offset in 24 bits"
        yield entry("counters-24", "offset-2^24", fault, length, CHUNK, **settings)


def over_the_limit(key: CoreKey, is_stream: bool, backend: Backend) -> bytes:
    """Return a wire that is right in all but its number of pixels."""
    fill = key.barrier_fill + isqrt(MAX_PIXELS) + 1 - side_of(key, 1)
    key, random = unchecked(key, barrier_fill=fill), QuickRandom(b"limit", backend)
    return seal(backend, key, b"\0", random, 1 if is_stream else None)
