"""Hypothesis strategies aimed at the kernels' edges."""

from math import comb
from random import Random

from hypothesis import settings
from hypothesis import strategies as st

from itbref.audit.running import draw_seed
from itbref.reference.chainhash import INPUT_LENGTHS, Counted, Seed
from itbref.reference.key import BARRIER_FILLS, NONCE_BITS, CoreKey, Seeds, seed_sizes
from itbref.reference.macs import MACS, Mac
from itbref.reference.outer.keystream import EVERY_BYTE, Keystream, Stripes
from itbref.reference.outer.parallax import Parallax
from itbref.reference.outer.wrapper import Wrapper
from itbref.reference.primitives import ADAPTERS, FROZEN_ADAPTERS
from itbref.reference.randomness import SeededRandom
from itbref.reference.session import Session

TILE = 384

# Vectors, the kernels' batches of vectors, and tiles.
WIDTHS = (1, 2, 4, 6, 8, 12, 16, 24, 32, 48, 128, 192, TILE, 2 * TILE, 4 * TILE)

# The reference takes a millisecond or so for one call of these, and microseconds for the others.
SLOW = ("aesitb128", "areion256", "areion512", "aescmac", "siphash24", "chacha20")

# All fourteen functions, by the names of their kernels.
EVERY_ADAPTER = {a.hash.__name__: a for a in (*ADAPTERS.values(), *FROZEN_ADAPTERS.values())}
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
def seeds(draw, adapter, most_calls=17):
    calls = draw(st.integers(1, min(most_calls, 256 // adapter.width + 1)))
    return Seed(adapter, draw(secrets(adapter.key_size)), draw(secrets(calls * adapter.width)))


@st.composite
def hashes(draw, adapter, most_calls=17, lengths=INPUT_LENGTHS, counter_at=(0, 1)):
    length, at = draw(st.sampled_from(lengths)), draw(st.sampled_from(counter_at))
    data = draw(secrets(length))
    return Counted(
        draw(seeds(adapter, most_calls)), data[:at], data[at + 4 :], draw(first_counters)
    )


def rank_hashes(adapter):
    return hashes(adapter, most_calls=2, lengths=[13], counter_at=[1])


def pixel_hashes(adapter):
    return hashes(adapter, most_calls=2, lengths=[20, 36, 68], counter_at=[0])


def indices(positions, picks):
    """Indices for Unrank at which a pick changes, or a limb of the kernels' arithmetic carries."""
    total = comb(positions, picks)
    index_of_set = st.integers(0, 2**32).map(
        lambda seed: sum(
            comb(e, t)
            for t, e in enumerate(sorted(Random(seed).sample(range(positions), picks)), 1)
        )
    )
    # The top `high` picks taken first leave the largest remainder that a position can see.
    largest_remainder = st.builds(
        lambda high, p: total - comb(positions - high, picks - high) + comb(p, picks - high),
        st.integers(0, picks),
        st.integers(0, positions),
    )
    powers = st.integers(0, total.bit_length()).map(lambda bits: 2**bits)
    edges = st.one_of(st.sampled_from([0, total // 2]), index_of_set, largest_remainder, powers)
    return st.builds(lambda edge, step: (edge + step) % total, edges, st.integers(-1, 1))


def extreme_ranks(interlock):
    (a, b), picks, end = interlock.choices, interlock.bits // 3, 2 ** (8 * interlock.rank_size)
    laps, limbs = end // (a * b), interlock.rank_size // 4
    return st.one_of(
        st.builds(
            lambda lap, i0, i1: min((lap * a + i0) * b + i1, end - 1),
            st.sampled_from([0, 1, laps - 1, laps]) | st.integers(0, laps),
            indices(3 * picks, picks),
            indices(2 * picks, picks),
        ),
        # Quotients whose low words are all zeros or all ones, where a correction carries.
        st.builds(
            lambda words, step, rest: ((2 ** (64 * words) + step) * b + rest) % end,
            st.integers(0, 6),
            st.integers(-1, 0),
            st.sampled_from([0, 1, b - 1]),
        ),
        st.lists(st.sampled_from([0, 1, 2**31, 2**32 - 1]), min_size=limbs, max_size=limbs).map(
            lambda parts: sum(part << 32 * j for j, part in enumerate(parts))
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
def keys(draw, revision, adapters, most_bits=2048):
    """Keys whose seeds take any of `adapters`, which have one width, and any size."""
    random = SeededRandom(draw(st.binary(max_size=4)))
    sizes = st.sampled_from([bits for bits in seed_sizes(adapters[0].width) if bits <= most_bits])
    kinds = st.tuples(st.sampled_from(adapters), sizes)
    eight = draw(kinds.map(lambda kind: [kind] * 8) | st.lists(kinds, min_size=8, max_size=8))
    mac = draw(st.sampled_from([None, *MACS]))
    drawn = Seeds(*(draw_seed(random, *kind) for kind in eight))
    if revision.seeds_may_repeat and draw(st.booleans()):
        drawn = drawn._replace(lock=drawn.noise)
    interlocks = revision.interlocks if adapters[0].width == 64 else revision.interlocks[:1]
    mode = draw(st.sampled_from(revision.container_modes or [0]))
    return CoreKey(
        revision,
        drawn,
        mac and Mac(mac, random.read(32)),
        nonce_bits=draw(st.sampled_from(NONCE_BITS)),
        barrier_fill=draw(st.sampled_from(BARRIER_FILLS if most_bits > 512 else BARRIER_FILLS[:2])),
        tag_stub=draw(st.sampled_from([32, 16, 64])),
        interlock_bits=draw(st.sampled_from(interlocks)),
        container_mode=mode,
        desync=mode not in revision.modes_without_desync or draw(st.integers(0, 3)) < 3,
    )


segments = st.sampled_from([1, 5, 17, 31, 65, 127, 4093, 65_521])


@st.composite
def sessions(draw, core):
    """The core key with any outer layers."""
    ciphers = st.sampled_from(list(core.revision.outer_ciphers.values()))
    masters = st.sampled_from([32, 33, 128]).flatmap(random_bytes)
    palettes = st.lists(ciphers, min_size=3, max_size=9).map(tuple)
    parallaxes = st.builds(Parallax, palettes, segments, masters)
    wrappers = st.builds(Wrapper, ciphers, masters)
    layers = [(parallaxes, wrappers), (parallaxes, st.none()), (st.none(), wrappers)]
    return Session(core, *map(draw, draw(st.sampled_from(layers))))


@st.composite
def keystreams(draw, cipher):
    """A keystream and a position in it, at which AES's counter may be about to carry."""
    carries = st.sampled_from([32, 64, 128]).map(lambda bits: (2**bits - 3).to_bytes(16, "big"))
    nonce = draw(secrets(16) | carries)[: cipher.nonce_size]
    block = draw(st.sampled_from([0, 2**8, 2**16, 2**31, 2**32, 2**56]))
    position = max(0, block * cipher.block_size + draw(st.integers(-300, 70)))
    return Keystream(cipher, draw(secrets(cipher.key_size)), nonce), position


@st.composite
def stripes(draw):
    """Every byte, or stripes that are narrower or wider than a block, and close or far apart."""
    width = draw(segments | counts(200, least=1, widths=(8, 16, 32, 64)))
    period = width * draw(st.sampled_from([3, 1, 2, 9, 255])) + draw(st.sampled_from([0, 0, 1]))
    return draw(st.sampled_from([Stripes(draw(counts(period)), width, period)] * 3 + [EVERY_BYTE]))
