"""Variants that differ from ITB in ways that are no fault. The probes must flag none of them."""

import hmac
from hashlib import blake2s, sha256, shake_256
from random import Random

from weak_variants import Pixels, own, sound, stage, word_of

from itbref.reference.notation import integer, le, rotate_left, xor


def permuted(key, seed, data):
    """A Feistel network under the secrets, which never repeats a hash for short data."""
    block = sha256(data).digest() if len(data) > 15 else data.ljust(16, b"\x80")
    left, right = block[:8], block[8:16]
    for i in range(4):
        left, right = right, xor(left, blake2s(bytes([i]) + key + seed + right).digest()[:8])
    return left + right


def seed_on_data(key, seed, data):
    """The seed is XORed onto the data, as in ITB's own BLAKE adapters."""
    return sound(key, b"", le(integer(seed) ^ integer(data), 68) + bytes([len(data)]))


def shuffled(path, _):
    return Random(repr(path)).sample(path, len(path))


def new_word(d, region, p):
    return word_of(d, region, p)


OWN = {
    "HMAC-SHA-512": own(lambda k, s, d: hmac.digest(s, d, "sha512"), 64, 0),
    "SHAKE with a long key": own(lambda k, s, d: shake_256(k + s + d).digest(16), 16, 100),
    "a fixed key of one byte": own(sound, key_size=1) | {"nonce_bits": 128},
    "a permutation": own(permuted, 16, 16),
    "the seed is fed forward": own(lambda k, s, d: xor(s, sound(k, s, d)), key_size=32),
    "the seed lies on the data": own(seed_on_data),
    "shuffled paths": stage(paths=shuffled, slots=shuffled),
    "reversed paths": stage(paths=lambda path, _: path[::-1], slots=lambda path, _: path[::-1])
    | {"container_mode": 3},
    "every value is mapped one to one": stage(
        ranks=lambda rank, block: rotate_left(rank, 41, 128) ^ block,
        noise_positions=lambda position, region, p: (3 * position + region + p) % 8,
        data_words=lambda d, _, p: (d * 0x9E3779B97F4A7C15 + p) % 2**64,
    ),
    "words are hashed again": stage(data_words=new_word),
    "a backend with other choices": stage()
    | {"backend": Pixels(lambda pos, d, noise: (7 - pos, word_of(d), noise[::-1]))},
}
