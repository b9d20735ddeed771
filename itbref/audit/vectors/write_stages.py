"""Our vectors for the hashes, the MACs and each stage alone."""

from collections.abc import Iterator
from itertools import cycle, product

from ...reference import cobs
from ...reference.chainhash import INPUT_LENGTHS, chain
from ...reference.interlock import INTERLOCKS
from ...reference.key import BARRIER_FILLS, NONCE_BITS, CoreKey, seed_sizes
from ...reference.macs import MACS, Mac
from ...reference.notation import WORD, integer
from ...reference.pixels import PIXEL_SIZE
from ...reference.primitives import ADAPTERS
from ...reference.randomness import SeededRandom
from ...reference.record import payload_sizes
from ...reference.revisions import INTERLOCKED
from ...reference.stages import REFERENCE
from .. import running
from ..trace import numbers
from .cases import Case, hex_each, key_fields, seed_fields
from .check_hashes import PERMUTATIONS
from .check_stages import lanes_digest, lock_deal, masks_of, size_fields

OTHER_LENGTHS = (0, 1, 15, 16, 24, 25, 32, 56, 57, 64, 129)  # at the edges of pieces and blocks


def new_case(name: str) -> tuple[Case, SeededRandom]:
    """Return a case that has only its id, and the source of its inputs."""
    return {"id": name}, SeededRandom(name.encode())


def permutations() -> Iterator[Case]:
    """The bare Areion permutations."""
    for name, permute in PERMUTATIONS.items():
        case, random = new_case(f"permutation-{name}")
        state = random.read(ADAPTERS[name].width)
        yield case | {"permutation": name, "input": state.hex(), "output": permute(state).hex()}


def calls() -> Iterator[Case]:
    """One call of each adapter at each length."""
    for adapter, length in product(ADAPTERS.values(), sorted(INPUT_LENGTHS + OTHER_LENGTHS)):
        case, random = new_case(f"{adapter.name}-len{length}")
        key, seed, data = map(random.read, (adapter.key_size, adapter.width, length))
        yield case | {
            "primitive": adapter.name,
            "hash_key": key.hex(),
            "seed": seed.hex(),
            "data": data.hex(),
            "output": adapter.hash(key, seed, data).hex(),
        }


def macs() -> Iterator[Case]:
    """Each MAC on both sides of its block sizes."""
    for name, length in product(MACS, (0, 1, 63, 64, 65, 135, 136, 137, 1024, 1025)):
        case, random = new_case(f"{name}-len{length}")
        key, data = random.read(32), random.read(length)
        tag = Mac(name, key).tag([data])
        yield case | {"mac": name, "key": key.hex(), "data": data.hex(), "tag": tag.hex()}


def chains() -> Iterator[Case]:
    """ChainHash for each primitive at every allowed key size."""
    lengths = cycle(INPUT_LENGTHS)
    for adapter in ADAPTERS.values():
        for bits, length in zip(seed_sizes(adapter.width), lengths, strict=False):
            case, random = new_case(f"{adapter.name}-{bits}-{length}")
            seed, data = running.draw_seed(random, adapter, bits), random.read(length)
            case |= {"primitive": adapter.name, "key_bits": bits} | seed_fields(seed)
            yield case | {"data": data.hex(), "words": numbers(chain(seed, data), WORD)}


def lane_digests() -> Iterator[Case]:
    """The interlock under the hashes of upstream's lane digests, on inputs of our own."""
    for width, length in product((128, 256, 512), (1, 100, 2400)):
        case, random = new_case(f"w{width}-{length}")
        case |= {
            "width": width,
            "components": random.read(64).hex(),
            "interlock_nonce": random.read(16).hex(),
            "input": random.read(length).hex(),
        }
        yield case | {"lanes_sha256": lanes_digest(case, INTERLOCKED, REFERENCE).hex()}


def masks() -> Iterator[Case]:
    """Ranks at the ends of both indices, at the carries between words, and at random."""
    last_lap = 2**128 // (A * B) * A * B
    edges = (1, B, A * B - B, A * B, 2**32, 2**64, 2**96, last_lap)
    ranks = [edge + step for edge in edges for step in (-1, 0)] + [2**128 - 1]
    random = SeededRandom(b"masks")
    for rank in ranks + [integer(random.read(16)) for _ in range(16)]:
        yield {"id": f"rank-{rank:x}", "rank": f"{rank:032x}", "masks": masks_of(rank, REFERENCE)}


def interlocks() -> Iterator[Case]:
    """Frames and lanes under each primitive, with ranks left over in the last group."""
    for adapter, nonce_bits in zip(ADAPTERS.values(), cycle(NONCE_BITS), strict=False):
        case, random = new_case(f"interlock-{adapter.name}")
        lock, nonce = running.draw_seed(random, adapter, 512), random.read(nonce_bits // 8)
        frame = random.read(BLOCK_SIZE * 67)
        lanes = running.split(REFERENCE, frame, lock_ranks(INTERLOCKED, lock, nonce, REFERENCE))
        case |= {"primitive": adapter.name} | seed_fields(lock) | {"interlock_nonce": nonce.hex()}
        yield case | {"frame": frame.hex(), "lanes": hex_each(lanes)}


def encodings() -> Iterator[Case]:
    """COBS around the full group, and strings that no encoder writes."""
    lanes = {"empty": b"", "zeros": bytes(70), "mixed": b"\x11\x22\x00\x33"}
    for length in (1, 253, 254, 255, 507, 508, 509):
        run = b"\xaa" * length
        lanes |= {f"run{length}": run, f"run{length}-zero": run + b"\0"}
        lanes |= {f"zero-run{length}": b"\0" + run}
    for name, lane in lanes.items():
        yield {"id": f"cobs-{name}", "lane": lane.hex(), "encoded": cobs.encode(lane).hex()}

    refused = {"nothing": b"", "short-group": b"\x03\x11", "no-last-01": b"\xff" + b"\xaa" * 254}
    for name, encoded in refused.items():
        yield {"id": f"cobs-refused-{name}", "lane": None, "encoded": encoded.hex()}


def sizes() -> Iterator[Case]:
    """Containers at the floor, and on both sides of the lengths at which they grow."""
    usual = {"key_bits": 512, "tag_stub": 32, "barrier_fill": 1, "encoded_lengths": [3, 3, 3]}
    changes: list[Case] = [{"key_bits": bits} for bits in seed_sizes(16)]
    changes += [{"barrier_fill": fill} for fill in BARRIER_FILLS[1:]]
    for extra in (0, 1):
        changes.append({"encoded_lengths": [1343 + extra, 3, 3]})
        changes.append({"encoded_lengths": [3, 1343 + extra, 3]})
        for stub in (16, 32, 64):
            changes.append({"tag_stub": stub, "encoded_lengths": [3, 3, 1342 - stub + extra]})
    for longest in (2**26 // 3 + 4, cobs.longest_encoding(2**26 // 3 + 3)):
        changes.append({"encoded_lengths": [longest] * 3})
    for number, change in enumerate(changes):
        case = {"id": f"size-{number}"} | usual | change
        yield case | size_fields(case, INTERLOCKED)


def containers() -> Iterator[Case]:
    """The pixel layer under each primitive, with 0, 1 and 2 pixels left for the last region."""
    for number, adapter in enumerate(ADAPTERS.values()):
        case, random = new_case(f"pixels-{adapter.name}")
        seeds = running.draw_seeds(random, adapter, 512)
        key, pixels = CoreKey(INTERLOCKED, seeds, None, NONCE_BITS[number % 3]), 50 + number
        nonces = Nonces(main=random.read(key.nonce_size), interlock=b"")
        payloads = [random.read(size) for size in payload_sizes(pixels)]
        noise = random.read(PIXEL_SIZE * pixels)
        regions = INTERLOCKED.regions(key, nonces, pixels, REFERENCE)
        case |= key_fields(key) | {"main_nonce": nonces.main.hex(), "payloads": hex_each(payloads)}
        container = running.embed(REFERENCE, payloads, regions, noise)
        yield case | {"random": noise.hex(), "container": container.hex()}
