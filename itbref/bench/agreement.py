"""The check that a backend must pass before it is timed."""

import time
from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

from ..audit.running import draw_seeds, open_wire, seal, xor_keystream
from ..audit.trace import Tracer
from ..errors import DecryptionError
from ..reference.key import CoreKey
from ..reference.outer.keystream import EVERY_BYTE, Keystream, Stripes
from ..reference.randomness import NOISE_KEY_SIZE, SeededRandom, keystream
from ..reference.revisions import Revision
from ..reference.stages import REFERENCE, Backend
from .measure import KEY_BITS, NONCE_BITS, rate

# This fills the benchmark key's smallest `interlocked` container: more than a tile of each kernel.
LENGTH = 7500


class Sample(NamedTuple):
    """A message that the reference has sealed under a key like the benchmark's."""

    key: CoreKey
    plaintext: bytes
    wire: bytes
    speed: float  # of the reference, in MB/s


def sealed(backend: Backend, key: CoreKey, plaintext: bytes) -> bytes:
    """Seal with the same randomness every time."""
    return seal(backend, key, plaintext, SeededRandom(b"sample"), None)


def make_sample(revision: Revision, primitive: str) -> Sample:
    """Run the reference on random bytes, a run of zeros and a run with no zero."""
    random = SeededRandom(primitive.encode())
    seeds = draw_seeds(random, revision.adapters[primitive], KEY_BITS)
    key = CoreKey(revision, seeds, None, NONCE_BITS)
    plaintext = random.read(LENGTH - 2000) + bytes(400) + b"\xff" * 1600
    start = time.perf_counter()
    wire = sealed(REFERENCE, key, plaintext)
    return Sample(key, plaintext, wire, rate(LENGTH, time.perf_counter() - start))


def reference_decryption_speed(sample: Sample) -> float:
    """Return the MB/s at which the reference opens the sample."""
    start = time.perf_counter()
    open_wire(REFERENCE, sample.key, sample.wire, is_stream=False)
    return rate(LENGTH, time.perf_counter() - start)


def disagreement(backend: Backend, sample: Sample) -> str | None:
    """Return the first thing that `backend` does differently from the reference, if any."""
    if sealed(backend, sample.key, sample.plaintext) != sample.wire:
        ours, theirs = Tracer(REFERENCE), Tracer(backend)
        for tracer in (ours, theirs):
            sealed(tracer, sample.key, sample.plaintext)
        differing = (
            name for name, value in ours.traces[0].items() if theirs.traces[0][name] != value
        )
        return f"its wire differs, first in the {next(differing, 'pixels')}"

    try:
        if open_wire(backend, sample.key, sample.wire, is_stream=False) != sample.plaintext:
            return "it decrypts to other data"
    except DecryptionError:
        return "it refuses the reference's wire"

    key, noise = sample.plaintext[:NOISE_KEY_SIZE], bytearray(LENGTH)
    backend.keystream(backend.noise_cipher, key, memoryview(noise))
    return (
        None if noise == keystream(backend.noise_cipher, key, LENGTH) else "its keystream differs"
    )


def outer_disagreement(backend: Backend, revision: Revision, names: Iterable[str]) -> str | None:
    """Return which outer cipher's keystream differs from the reference's, whole or in stripes."""
    for name, stripes in product(names, (EVERY_BYTE, Stripes(4093, 4093, 3 * 4093))):
        cipher, random = revision.outer_ciphers[name], SeededRandom(name.encode())
        stream = Keystream(cipher, random.read(cipher.key_size), random.read(cipher.nonce_size))
        arguments = stream, stripes, 5, bytes(4 * LENGTH)
        if xor_keystream(backend, *arguments) != xor_keystream(REFERENCE, *arguments):
            return f"its {name} keystream differs"
    return None
