"""Hypothesis strategies aimed at the kernels' edges."""

from math import comb
from random import Random

from hypothesis import settings
from hypothesis import strategies as st

from itbref.audit.running import draw_seed
from itbref.reference.chainhash import INPUT_LENGTHS, Counted, Seed
from itbref.reference.interlock import A, B
from itbref.reference.key import BARRIER_FILLS, NONCE_BITS, CoreKey, Seeds, seed_sizes
from itbref.reference.macs import MACS, Mac
from itbref.reference.primitives import ADAPTERS
from itbref.reference.randomness import SeededRandom
from itbref.reference.revisions import INTERLOCKED

TILE = 384

# Vectors, the kernels' batches of vectors, and tiles.
WIDTHS = (1, 2, 4, 6, 8, 12, 16, 24, 32, 48, 128, 192, TILE, 2 * TILE, 4 * TILE)

# The reference takes a millisecond or so for one call of these, and microseconds for the others.
SLOW = ("aesitb128", "areion256", "areion512", "aescmac", "siphash24", "chacha20")
QUICK = [adapter for name, adapter in ADAPTERS.items() if name not in SLOW]


def share(fraction):
    """Settings with a fraction, or a multiple, of the profile's number of examples."""
    return settings(max_examples=max(1, round(fraction * settings().max_examples)))


def counts(most, least=0, widths=WIDTHS):
    """Numbers on either side of a multiple of each width, or any number."""
    near = {width * k + step for width in widths for k in (1, 2, 3) for step in (-1, 0, 1)}
    edges = sorted(n for n in near if least <= n <= most) or [least]
    return st.sampled_from(edges) | st.sampled_from(edges[::-1]) | st.integers(least, most)


def random_bytes(size):
    """Bytes that cost Hypothesis one choice, however many there are."""
    return st.integers(0, 2**32).map(lambda seed: Random(seed).randbytes(size))


def contents(size):
    """Random, all-zero, all-one, zero-free, sparse or single-bit data."""
    sparse = bytes(byte if byte < 32 else 0 for byte in range(256))
    one_bit = st.integers(0, max(0, 8 * size - 1)).map(
        lambda bit: (1 << bit if size else 0).to_bytes(size, "little")
    )
    return st.one_of(
        random_bytes(size),
        st.sampled_from([bytes(size), b"\xff" * size]),
        random_bytes(size).map(lambda data: data.replace(b"\0", b"\x80")),
        random_bytes(size).map(lambda data: data.translate(sparse)),
        one_bit,
    )


def secrets(size):
    return st.one_of(*[random_bytes(size)] * 2, st.sampled_from([bytes(size), b"\xff" * size]))


# The thread count, and a slice unit small enough for a short input to span several slices.
threading = st.fixed_dictionaries(
    {
        "threads": st.integers(1, 7),
        "slice_unit": st.sampled_from([None, None, 1, 3, 16, 49, TILE, TILE + 1]),
    }
)

# How far past a 64-byte boundary a buffer starts.
misalignments = st.integers(0, 63)

# Counters just before a carry into each byte, and before the wrap.
first_counters = st.just(0) | st.builds(
    lambda carry, before: (carry - before) % 2**32,
    st.sampled_from([2**8, 2**16, 2**24, 2**31, 2**32]),
    st.integers(0, 50),
)


@st.composite
def seeds(draw, adapter, most_calls=16):
    calls = draw(st.integers(1, min(most_calls, 256 // adapter.width)))
    return Seed(adapter, draw(secrets(adapter.key_size)), draw(secrets(calls * adapter.width)))


@st.composite
def hashes(draw, adapter, most_calls=16, lengths=INPUT_LENGTHS, counter_at=(0, 1)):
    length, at = draw(st.sampled_from(lengths)), draw(st.sampled_from(counter_at))
    data = draw(secrets(length))
    return Counted(
        draw(seeds(adapter, most_calls)), data[:at], data[at + 4 :], draw(first_counters)
    )


def rank_hashes(adapter):
    return hashes(adapter, most_calls=2, lengths=[13], counter_at=[1])


def pixel_hashes(adapter):
    return hashes(adapter, most_calls=2, lengths=[20, 36, 68], counter_at=[0])


def indices(positions):
    """Indices for Unrank at which a pick changes, or a limb of the kernels' arithmetic carries."""
    total = comb(positions, 16)
    index_of_set = st.permutations(range(positions)).map(
        lambda order: sum(comb(e, t) for t, e in enumerate(sorted(order[:16]), 1))
    )
    # The top `high` picks taken first leave the largest remainder that a position can see.
    largest_remainder = st.builds(
        lambda high, p: total - comb(positions - high, 16 - high) + comb(p, 16 - high),
        st.integers(0, 16),
        st.integers(0, positions),
    )
    powers = st.integers(0, 41).map(lambda bits: 2**bits)
    edges = st.one_of(st.sampled_from([0, total // 2]), index_of_set, largest_remainder, powers)
    return st.builds(lambda edge, step: (edge + step) % total, edges, st.integers(-1, 1))


LAPS = 2**128 // (A * B)
extreme_ranks = st.one_of(
    st.builds(
        lambda lap, i0, i1: min((lap * A + i0) * B + i1, 2**128 - 1),
        st.sampled_from([0, 1, LAPS - 1, LAPS]) | st.integers(0, LAPS),
        indices(48),
        indices(32),
    ),
    st.lists(st.sampled_from([0, 1, 2**31, 2**32 - 1]), min_size=4, max_size=4).map(
        lambda limbs: sum(limb << 32 * j for j, limb in enumerate(limbs))
    ),
)

extreme_words = st.builds(
    lambda edge, step: (edge + step) % 2**64,
    st.integers(0, 64).map(lambda bits: 2**bits) | st.integers(0, 2**64),
    st.integers(-7, 7),
)

# Runs of non-zero bytes that end around a window of 64 or a full group of 254.
run_lengths = st.sampled_from([0, 0, 1, 253, 254, 255]) | counts(800, widths=(16, 64, 254))
lanes = st.lists(run_lengths.flatmap(random_bytes), min_size=1, max_size=10).map(
    lambda runs: b"\0".join(run.replace(b"\0", b"\xff") for run in runs)
) | counts(1100, widths=(64, 254, 256)).flatmap(contents)


@st.composite
def paths(draw, span):
    """Any order of runs that covers `span`."""
    cuts = draw(st.lists(counts(len(span)), max_size=4))
    edges = [0, *sorted(cuts), len(span)]
    return draw(st.permutations([span[edges[i] : edges[i + 1]] for i in range(len(cuts) + 1)]))


@st.composite
def keys(draw, adapters, most_bits=2048):
    """Keys whose seeds take any of `adapters`, which have one width, and any size."""
    random = SeededRandom(draw(st.binary(max_size=4)))
    sizes = st.sampled_from([bits for bits in seed_sizes(adapters[0].width) if bits <= most_bits])
    kinds = st.tuples(st.sampled_from(adapters), sizes)
    eight = draw(kinds.map(lambda kind: [kind] * 8) | st.lists(kinds, min_size=8, max_size=8))
    mac = draw(st.sampled_from([None, *MACS]))
    return CoreKey(
        INTERLOCKED,
        Seeds(*(draw_seed(random, *kind) for kind in eight)),
        mac and Mac(mac, random.read(32)),
        nonce_bits=draw(st.sampled_from(NONCE_BITS)),
        barrier_fill=draw(st.sampled_from(BARRIER_FILLS if most_bits > 512 else BARRIER_FILLS[:2])),
        tag_stub=draw(st.sampled_from([32, 16, 64])),
    )
