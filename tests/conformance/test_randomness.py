"""The judge of a sender's random parts: what it flags, and that a good source passes."""

import hashlib
import os
import random
from itertools import count, cycle, islice

import pytest

from itbref._conformance.randomness import Pool, linear_complexity, unlikely


def faults(read):
    pool = Pool()
    for _ in range(60):
        pool.add([("nonce", read(16)), ("fill", read(100))])
    pool.add([("nonce", read(16)) for _ in range(200)] + [("fill", read(20_000))])
    return [*pool.faults()]


def from_values(values):
    values = iter(values)
    return lambda size: bytes(islice(values, size))


def congruential(x=1, shift=0):
    while True:
        yield (x := (x * 1103515245 + 12345) % 2**31) >> shift & 255


def lagged_fibonacci():
    words = [random.Random(i).getrandbits(64) for i in range(607)]
    while True:
        words.append((words[-607] + words[-273]) % 2**64)
        yield from words[-1].to_bytes(8, "little")[:7]


def xorshift(x=1):
    while True:
        x ^= x << 13 & 2**64 - 1
        x ^= x >> 7
        yield (x := x ^ x << 17 & 2**64 - 1) & 255


WEAK = {
    "zeros": lambda: bytes,
    "a counter": lambda: from_values(n % 256 for n in count()),
    "a pool that goes round": lambda: from_values(cycle(os.urandom(4096))),
    "seven bits": lambda: lambda size: bytes(b & 127 for b in os.urandom(size)),
    "never 255": lambda: lambda size: bytes(b % 255 for b in os.urandom(size)),
    "a last byte of zero": lambda: lambda size: os.urandom(size - 1) + b"\0",
    "bytes twice": lambda: lambda size: bytes(b for b in os.urandom(size // 2) for _ in "ab"),
    "congruential": lambda: from_values(congruential()),
    "congruential, from its top": lambda: from_values(congruential(shift=16)),
    "lagged Fibonacci": lambda: from_values(lagged_fibonacci()),
    "xorshift": lambda: from_values(xorshift()),
    "seeded for each call": lambda: lambda size: random.Random(size).randbytes(size),
}


@pytest.mark.parametrize("name", WEAK)
def test_a_weak_source_is_flagged(name):
    assert faults(WEAK[name]())


@pytest.mark.parametrize("seed", range(5))
def test_a_strong_source_is_not(seed):
    assert faults(from_values(hashlib.shake_256(bytes([seed])).digest(40_000))) == []


def test_the_bound_lies_where_it_says():
    assert [unlikely(0, tries, 1 / 2) for tries in (0, 50, 51)] == [False, False, True]


def test_linear_complexity():
    bits = [1, 0, 0, 0, 0, 0, 0]
    for _ in range(100):
        bits.append(bits[-7] ^ bits[-6])
    assert [linear_complexity(each) for each in (bits, [0] * 9, [0] * 9 + [1])] == [7, 0, 10]
