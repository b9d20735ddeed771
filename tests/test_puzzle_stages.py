"""Each puzzle stage of every C backend, against the reference."""

import copy
from functools import cache
from itertools import count
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from machines import every_native
from strategies import counts, random_bytes, share

from itbref.backend import gmp, ifma
from itbref.backend.selection import select
from itbref.reference.puzzles import minimalt
from itbref.reference.puzzles.common import H, Header, Secret, Verifier, unwatched
from itbref.reference.puzzles.primes import PRIMES, Proth
from itbref.reference.stages import REFERENCE

LANE_WIDTHS = (4, 8, 16, 32)
LIMB = 52


def agree(stage, *arguments, backends=None):
    """Return the reference's answer, once every backend has given it too."""
    expected = getattr(REFERENCE, stage)(*arguments)
    for backend in backends or every_native():
        assert getattr(backend, stage)(*arguments) == expected, backend.name
    return expected


def target_of(start, c):
    return H(minimalt.candidate(start, c))[:16]


def searchers(threads, unit):
    backends = every_native(threads)
    for backend in backends:
        backend.search_unit = unit
    return backends


@st.composite
def searches(draw):
    """A first candidate whose last word may carry or end at 2^32, and a number of tries."""
    tries = draw(counts(400, least=1, widths=LANE_WIDTHS))
    edge = draw(st.sampled_from([0, 2**8, 2**16, 2**24, 2**31, 2**32]) | st.integers(0, 2**32))
    word = min(max(0, edge - draw(st.integers(0, tries))), 2**32 - tries - 1)
    return draw(random_bytes(44)) + word.to_bytes(4), tries


@given(searches(), st.data(), st.integers(1, 3), st.sampled_from([1, 7, 32, 2**15]))
def test_search(search, data, threads, unit):
    start, tries = search
    c = data.draw(st.sampled_from([0, tries - 1, tries]) | st.integers(0, tries))
    found = agree(
        "search", start, target_of(start, c), tries, unwatched, backends=searchers(threads, unit)
    )
    assert found == (c if c < tries else None)


def test_a_hit_in_every_lane_and_just_past_the_end(backend):
    start = bytes(range(44)) + (2**32 - 70).to_bytes(4)
    for c in range(70):
        target = target_of(start, c)
        assert backend._kernels["scan"](start, target, 0, 70) == c
        assert backend.search(start, target, 70, unwatched) == c
        assert backend.search(start, target, c + 1, unwatched) == c
        assert backend.search(start, target, c, unwatched) is None


@given(searches(), st.data(), st.integers(0, 127))
def test_a_near_miss_is_no_match(search, data, bit):
    """A wrong bit outside the filter word is a false alarm for the kernel."""
    start, tries = search
    target = int.from_bytes(target_of(start, data.draw(st.integers(0, tries - 1)))) ^ 1 << bit
    assert agree("search", start, target.to_bytes(16), tries, unwatched) is None


@cache
def filter_collision():
    """Return a first candidate, and two later ones whose digests share the filter word."""
    start, seen = bytes(48), {}
    c = next(c for c in count() if seen.setdefault(target_of(start, c)[12:], c) != c)
    return start, seen[target_of(start, c)[12:]], c


@pytest.mark.parametrize("threads", [1, 2])
def test_the_search_goes_on_after_a_false_alarm(backend, threads):
    start, alarm, c = filter_collision()
    backend = copy.copy(backend)
    backend.threads, backend.search_unit = threads, 2 * c // threads
    assert backend._kernels["scan"](start, target_of(start, c), 0, c + 1) == alarm
    assert backend.search(start, target_of(start, c), c + 1, unwatched) == c
    assert backend.search(start, target_of(start, alarm), c + 1, unwatched) == alarm


def test_a_false_alarm_just_before_the_hit():
    """No such pair is known, so this kernel raises an alarm at every candidate."""
    backend, start = select("portable"), bytes(48)
    backend._kernels = {"scan": lambda *_: 0}
    assert [backend.search(start, target_of(start, c), 9, unwatched) for c in range(10)] == [
        *range(9),
        None,
    ]


@st.composite
def verifiers(draw):
    sid, now = draw(random_bytes(16)), draw(st.sampled_from([200, 2**32 - 1, 2**40 - 200]))
    key_ids = draw(st.lists(st.sampled_from([0, 1, 255]), unique=True, min_size=1))
    secrets = {key_id: Secret(draw(random_bytes(32)), sid) for key_id in key_ids}
    return Verifier(sid, now, 120, secrets, draw(st.sampled_from([0, 5, 32])))


def submission(verifier, random):
    """Return a solution and its client. Most are right, or wrong in a single way."""

    def usually(good, *bad):
        return random.choice(good) if random.random() < 0.9 else random.choice(bad)

    floor, now = verifier.min_difficulty, verifier.now
    header = Header(
        usually([1], 0, 2, 0x81),
        usually([floor, 32], max(floor - 1, 0), 33, 255),
        usually(list(verifier.secrets), 2, 254),
        usually([now + 1, now + 120], now, now + 121, (now + 2**32 + 1) % 2**40, 0),
        random.randbytes(8),
    )
    edges = [64 * blocks + size for blocks in range(4) for size in (23, 24, 31, 32)]
    client = random.randbytes(random.choice([0, 255, *edges, random.randrange(256)]))
    secret = verifier.secrets.get(header.key_id, Secret(bytes(32), verifier.sid))
    tag = int.from_bytes(secret.tag(header.encode(), client))
    tag ^= random.choice([0, 1 << random.randrange(128)])
    solution = header.encode() + tag.to_bytes(16)
    return usually([solution], b"", solution[:31], solution + b"\0"), client


@given(verifiers(), counts(100, widths=LANE_WIDTHS), st.randoms(use_true_random=True))
def test_screen(verifier, size, random):
    batch = [submission(verifier, random) for _ in range(size)]
    agree("screen", [s for s, _ in batch], [client for _, client in batch], verifier)


@share(0.03)
@given(verifiers(), st.randoms(use_true_random=True))
def test_screen_over_several_batches(verifier, random):
    solutions, clients = zip(*(submission(verifier, random) for _ in range(4100)), strict=True)
    assert {None, "bad-tag", "expired"} < set(agree("screen", solutions, clients, verifier))


@given(random_bytes(32), counts(1100, widths=(32, 128, 256, 512)))
def test_expand(seed, size):
    agree("expand", seed, size)


def limb_patterns(bits):
    """Numbers below 2^bits whose limbs are full, empty or nearly so: long carries."""
    limb = st.sampled_from([2**LIMB - 1, 0, 1, 2**LIMB - 2, 2 ** (LIMB - 1)])
    runs = st.lists(st.tuples(limb, st.integers(1, 40)), min_size=1, max_size=4)

    def build(chosen):
        limbs = [value for value, repeat in chosen for _ in range(repeat)] * (bits // LIMB + 1)
        return sum(v << LIMB * i for i, v in enumerate(limbs[: bits // LIMB + 1])) % 2**bits

    at_random = random_bytes(bits // 8 + 1).map(lambda b: int.from_bytes(b) % 2**bits)
    return runs.map(build) | st.just(2**bits - 1) | at_random


@st.composite
def powers(draw):
    """A modulus that fills its blocks or spills over, and a base that is extreme in either form."""
    edges = [8 * LIMB * blocks + step for blocks in (2, 3, 4, 5, 10, 20) for step in (-3, -2, -1)]
    bits = draw(st.sampled_from([519, 520, *edges]) | st.integers(2, 8400))
    modulus = draw(
        st.sampled_from([prime.p for prime in PRIMES.values()])
        | limb_patterns(bits).map(lambda n: n | 1 << bits - 1 | 1)
    )
    bits = modulus.bit_length()
    value = draw(st.sampled_from([modulus - 1, modulus, 0, 1]) | limb_patterns(bits))
    radix = 2 ** (8 * LIMB * -(-(bits + 2) // (8 * LIMB)))
    base = draw(st.sampled_from([value, value * pow(radix, -1, modulus) % modulus]))
    return base, draw(st.integers(0, 70) | limb_patterns(80)), modulus


@share(2)
@given(powers())
def test_power(arguments):
    agree("power", *arguments, unwatched)


@pytest.mark.parametrize("blocks", [2, 3, 5, 10, 20])
@pytest.mark.parametrize("spare_bits", [0, 1, 2])
def test_power_with_the_largest_moduli_of_a_size(blocks, spare_bits):
    random, top = Random(blocks), 2 ** (8 * LIMB * blocks - spare_bits)
    modulus = top - 1 - 2 * random.randrange(top >> 20)
    agree("power", random.randrange(modulus), random.getrandbits(100), modulus, unwatched)
    agree("power", top - 2, 2**100 - 1, top - 1, unwatched)


def test_a_power_that_the_modulus_divides():
    assert agree("power", 3**300, 2, 3**400, unwatched) == 0


@given(st.integers(1, 40), limb_patterns(520), limb_patterns(200))
def test_a_power_over_several_calls(bits_per_call, base, exponent):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ifma, "BITS_PER_CALL", bits_per_call)
        agree("power", base, exponent, PRIMES[3].p, unwatched)


def test_only_ifma_replaces_gmp_and_from_520_bits(backend, monkeypatch):
    on_gmp = []
    monkeypatch.setattr(gmp, "power", lambda base, exponent, p, pulse: on_gmp.append(p))
    plain = [prime.p for prime in PRIMES.values() if prime.family == "plain"]
    for p in plain:
        backend.power(3, 5, p, unwatched)
    has_ifma = backend.name in ("avx512-avx512ifma", "avx512-emulated")
    assert on_gmp == (plain[:2] if has_ifma else plain)


@pytest.mark.parametrize("prime", [p for p in PRIMES.values() if isinstance(p, Proth)][:5])
@share(0.2)
@given(data=st.data())
def test_lucas(prime, data):
    extremes = st.sampled_from([0, 1, 2, prime.p - 2, prime.p - 1])
    P = data.draw(extremes | limb_patterns(prime.bits - 1))
    agree("lucas", P, prime, unwatched, backends=[select()])


@given(st.integers(-(2**600), 2**600), st.integers(0, 2**600))
def test_jacobi(a, half):
    agree("jacobi", a, 2 * half + 1)


@given(powers(), st.data())
def test_square(arguments, data):
    x, _, modulus = arguments
    agree("square", x, modulus, data.draw(st.none() | limb_patterns(modulus.bit_length())))
