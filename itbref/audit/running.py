"""Running the pipeline and its stages on chosen inputs, with bytes in and bytes out."""

from collections.abc import Sequence
from dataclasses import replace

from ..reference import cobs, stream
from ..reference.chainhash import Counted, Seed
from ..reference.key import CoreKey, Seeds
from ..reference.notation import chunks, le, xor
from ..reference.pixels import PIXEL_PAYLOAD, Region
from ..reference.primitives import ADAPTERS, Adapter
from ..reference.randomness import RandomSource
from ..reference.stages import Backend
from ..reference.workspace import Workspace, plain_buffer


def draw_seed(random: RandomSource, adapter: Adapter, bits: int) -> Seed:
    """Draw the components and then the fixed key (Triple 14.1)."""
    components = random.read(bits // 8)
    return Seed(adapter, random.read(adapter.key_size), components)


def draw_seeds(random: RandomSource, adapter: Adapter, bits: int) -> Seeds:
    """Draw eight seeds alike."""
    return Seeds(*(draw_seed(random, adapter, bits) for _ in Seeds._fields))


def aimed(head: bytes, tail: bytes, entry: int, target: bytes) -> Counted:
    """Return hashes whose given entry is the 16 bytes `target`, found by running aescmac backwards.

    This puts a chosen rank or pixel word through the same kernels that encryption uses.
    """
    from Crypto.Cipher import AES

    hashes = Counted(Seed(ADAPTERS["aescmac"], bytes(16), bytes(16)), head, tail)
    aes, data = AES.new(hashes.seed.fixed_key, AES.MODE_ECB), hashes.data(entry)
    x = target
    for piece in reversed(chunks(data, 16)):
        x = xor(aes.decrypt(x), piece)
    return replace(hashes, seed=replace(hashes.seed, components=xor(x, le(len(data), 8) * 2)))


def seal(
    backend: Backend, key: CoreKey, plaintext: bytes, random: RandomSource, chunk_size: int | None
) -> bytes:
    """Return a stream, or a message if there is no chunk size."""
    if chunk_size is None:
        return stream.seal_message(key, plaintext, random, backend)
    parts = stream.seal_stream(
        key, stream.reader(plaintext), chunk_size, random=random, backend=backend, space=Workspace()
    )
    return b"".join(map(bytes, parts))


def open_wire(backend: Backend, key: CoreKey, wire: bytes, is_stream: bool) -> bytes:
    """Return the plaintext of a stream or a message."""
    if not is_stream:
        return stream.open_message(key, wire, backend)
    parts = stream.open_stream(key, stream.reader(wire), backend=backend, space=Workspace())
    return b"".join(map(bytes, parts))


def split(backend: Backend, frame: bytes, ranks: Counted) -> list[bytes]:
    """Return the three lanes."""
    lanes = [plain_buffer(len(frame) // 3) for _ in range(3)]
    backend.split(memoryview(frame), ranks, lanes)
    return [bytes(lane) for lane in lanes]


def merge(backend: Backend, lanes: Sequence[bytes], ranks: Counted) -> bytes:
    """Return the frame."""
    frame = plain_buffer(3 * len(lanes[0]))
    backend.merge([memoryview(lane) for lane in lanes], ranks, frame)
    return bytes(frame)


def cobs_encode(backend: Backend, lane: bytes) -> bytes:
    """Return the encoding."""
    out = plain_buffer(cobs.longest_encoding(len(lane)))
    return bytes(out[: backend.cobs_encode(memoryview(lane), out)])


def cobs_decode(backend: Backend, payload: bytes) -> bytes | None:
    """Return the lane, or None if the payload is refused."""
    out = plain_buffer(len(payload))
    length = backend.cobs_decode(memoryview(payload), out)
    return None if length is None else bytes(out[:length])


def embed(
    backend: Backend, payloads: Sequence[bytes], regions: Sequence[Region], random: bytes
) -> bytes:
    """Return the container that has the noise bits of `random`."""
    container = bytearray(random)
    backend.embed([memoryview(payload) for payload in payloads], regions, memoryview(container))
    return bytes(container)


def extract(backend: Backend, container: bytes, regions: Sequence[Region]) -> list[bytes]:
    """Return the three payloads."""
    payloads = [plain_buffer(PIXEL_PAYLOAD * region.pixels) for region in regions]
    backend.extract(memoryview(container), regions, payloads)
    return [bytes(payload) for payload in payloads]
