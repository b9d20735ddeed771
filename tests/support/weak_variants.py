"""Variants with one fault each, and the probe that must find it. The probes know none of them."""

from functools import partial
from hashlib import blake2b
from random import Random
from typing import NamedTuple

from itbref import DelegatingBackend, lab
from itbref.reference import pixels
from itbref.reference.interlock import Deal
from itbref.reference.notation import chunks, integer, integers, le, rotate_left, xor
from itbref.reference.primitives.siphash import sip_rounds
from itbref.reference.stages import ReferenceBackend

WIDTH, KEY_SIZE = 32, 16
SMALL = 1 / 128  # the least budget


def sound(key, seed, data):
    return blake2b(key + data, key=seed, digest_size=WIDTH).digest()


def own(function, width=WIDTH, key_size=KEY_SIZE):
    return {"primitive": lab.Primitive(function, width, key_size), "key_bits": 512}


def without(value, at):
    return value[:at] + value[at + 1 :]


def output(edit):
    """Edit the output as a number, given three spare random bytes."""

    def function(key, seed, data):
        y = integer(blake2b(key + data, key=seed, digest_size=WIDTH + 3).digest())
        return le(edit(y % 2**256, y >> 256) % 2**256, WIDTH)

    return own(function)


def with_bit(y, at, bit):
    return y & ~(1 << at) | (bit & 1) << at


def with_word(y, at, word):
    return y & ~(2**64 - 1 << 64 * at) | word % 2**64 << 64 * at


def pixel_data(edit):
    """Edit the counter and the nonce, in the pixels' hashes only."""

    def function(key, seed, data):
        if len(data) == 68:
            counter, nonce = edit(integer(data[:4]), data[4:])
            data = le(counter, 4) + nonce
        return sound(key, seed, data)

    return own(function)


def few_rounds(key, seed, data):
    """The data is hashed well, and only then meets the seed, in three SipRounds."""
    state = integers(xor(seed, sound(key, b"", data)), 8)
    return b"".join(le(word, 8) for word in sip_rounds(3, *state))


def affine(key, seed, data):
    y = integer(sound(key, seed, b""))
    for i, piece in enumerate(integers(data, WIDTH)):
        y ^= rotate_left(piece, 7 * i, 256) ^ rotate_left(piece, 99, 256)
    return le(y, WIDTH)


def leaks_data(key, seed, data):
    y = integer(sound(key, seed, data))
    return le(with_bit(y, 9, y >> 70 ^ y >> 140 ^ data[-1] ^ data[-2] >> 3), WIDTH)


def meeting(combine):
    def function(key, seed, data):
        return sound(b"", le(combine(integer(key), integer(seed)) % 2**256, WIDTH), data)

    return own(function, key_size=WIDTH)


def stage(**replace):
    return {"primitive": "blake2b512", "key_bits": 512, "replace": replace}


class Pixels(ReferenceBackend):
    """A pixel layer whose arguments are edited."""

    def __init__(self, edit):
        self.edit = edit

    def embed(self, payloads, regions, container):
        for payload, region in zip(payloads, regions, strict=True):
            for part, pixel, pos, d in pixels.walk(region):
                edited = self.edit(pos, d, bytes(container[pixel]))
                container[pixel] = pixels.encode_pixel(payload[part], *edited)


class Noiseless(DelegatingBackend):
    def embed(self, payloads, regions, container):
        container[:] = bytes(len(container))
        super().embed(payloads, regions, container)


class Unshuffled(DelegatingBackend):
    def embed(self, payloads, regions, container):
        in_order = [r._replace(path=sorted(r.path, key=lambda run: run.start)) for r in regions]
        super().embed(payloads, in_order, container)


class OneDeal(DelegatingBackend):
    """Deals every frame by the ranks of the first."""

    ranks = None

    def split(self, frame, deal, lanes):
        self.ranks = self.ranks or deal.ranks
        super().split(frame, Deal(deal.interlock, self.ranks, deal.paths), lanes)


def backend(make):
    return {"primitive": "blake2b512", "key_bits": 512, "backend": make}


def pixel_layer(edit):
    return backend(partial(Pixels, edit))


def word_of(*place):
    return integer(blake2b(repr(place).encode(), digest_size=8).digest())


class Weak(NamedTuple):
    settings: dict
    probe: str
    budget: float = SMALL  # the least at which it is tested

    def cipher(self, seed):
        settings = dict(self.settings)
        if "backend" in settings:
            settings["backend"] = settings["backend"]()
        return lab.Cipher(seed, **settings)


BOX = Random(0).sample(range(256), 256)


def overlapping(key, seed, data):
    """The second word is the first word of the hash three counters on."""
    later = le((integer(data[:4]) + 3) % 2**32, 4) + data[4:]
    here = sound(key, seed, data)
    return here[:8] + sound(key, seed, later)[:8] + here[16:]


def periodic_bit(key, seed, data):
    """One bit is mostly that of the counter mod 1,500."""
    y = integer(sound(key, seed, data))
    if len(data) == 68 and y >> 200 & 3:
        y = with_bit(y, 20, sound(key, seed, le(integer(data[:4]) % 1500, 4) + data[4:])[0])
    return le(y, WIDTH)


def tires(key, seed, data):
    """A bit sticks once the counter has passed 100,000."""
    y = integer(sound(key, seed, data))
    return le(y | (len(data) == 68 and integer(data[:4]) > 100_000) << 11, WIDTH)


def rarely_deaf(key, seed, data):
    """One byte of the seed is ignored for one input in 32."""
    usual = sound(key, without(seed, 9), data)
    return usual if usual[31] < 8 else sound(key, seed, data + b".")


def complementary(key, seed, data):
    """As in DES, the complement of the seed gives the complement of the hash."""
    flip = bytes([255 * (seed[0] & 1)]) * WIDTH
    return xor(sound(key, xor(seed, flip), data), flip)


def begun_at(path, place):
    at = path.index(place)
    return path[at:] + path[:at]


def early_start(path, _):
    return begun_at(path, min(path) + (path[0] - min(path)) // 2)


def ones_of_mask(d):
    return (d >> 3 & 2**56 - 1).bit_count()


def with_rotation(d, rotation):
    """Change only the bits of a data word that are not its mask."""
    return d - d % 8 + (rotation - (d - d % 8)) % 7


OLD_CHACHA = {"revision": "interlocked", "primitive": "chacha20"}
SAME_SEED = (bytes(range(128)), bytes(64))

WEAK = {
    "a seed byte is ignored": Weak(own(lambda k, s, d: sound(k, without(s, 21), d)), "avalanche"),
    "a key byte is ignored": Weak(own(lambda k, s, d: sound(k[:-1], s, d)), "avalanche"),
    "a nonce byte is ignored": Weak(pixel_data(lambda c, n: (c, without(n, 40))), "avalanche"),
    "a counter byte is ignored": Weak(pixel_data(lambda c, n: (c & ~0xFF0000, n)), "avalanche"),
    "the counter's top bit is ignored": Weak(pixel_data(lambda c, n: (c % 2**31, n)), "avalanche"),
    "the tag is ignored": Weak(own(lambda k, s, d: sound(k, s, d[len(d) % 2 :])), "avalanche"),
    "too few rounds": Weak(own(few_rounds), "avalanche", 1),
    "a stuck bit": Weak(output(lambda y, _: y | 1 << 200), "bit-bias"),
    "a bit is 1 in 51.5%": Weak(output(lambda y, r: y | (r % 1000 < 30) << 37), "bit-bias", 1),
    "a byte is never zero": Weak(
        output(lambda y, r: y | (y % 256 == 0) * (r % 256)), "bit-bias", 1
    ),
    "a word is a multiple of 3": Weak(output(lambda y, _: y - y % 2**64 % 3), "bit-bias"),
    "equal bits": Weak(output(lambda y, _: with_bit(y, 5, y >> 250)), "linear-relations"),
    "bits that agree in 56%": Weak(
        output(lambda y, r: with_bit(y, 5, y >> 250) if r % 8 == 0 else y), "linear-relations", 1
    ),
    "even parity": Weak(output(lambda y, _: y ^ y.bit_count() % 2), "linear-relations"),
    "a word is the sum of two": Weak(
        output(lambda y, _: with_word(y, 3, y + (y >> 64))), "linear-relations"
    ),
    "an affine hash": Weak(own(affine), "linear-relations"),
    "three bits give away data": Weak(own(leaks_data), "linear-relations", 1 / 8),
    "a period of 251": Weak(pixel_data(lambda c, n: (c % 251, n)), "collisions"),
    "a period of 1,000,003": Weak(pixel_data(lambda c, n: (c % 1000003, n)), "collisions", 1 / 8),
    "a state of 24 bits": Weak(
        own(lambda k, s, d: sound(b"", b"", sound(k, s, d)[:3])), "collisions", 1
    ),
    "a folded nonce": Weak(pixel_data(lambda c, n: (c, xor(n[:32], n[32:]))), "related-inputs"),
    "the counter is added to the nonce": Weak(
        pixel_data(lambda c, n: (0, le(c + integer(n), 65))), "related-inputs"
    ),
    "secrets meet by XOR": Weak(meeting(lambda k, s: k ^ s), "related-keys"),
    "secrets meet by addition": Weak(meeting(lambda k, s: k + s), "related-keys"),
    "secrets meet after a rotation": Weak(
        meeting(lambda k, s: rotate_left(k, 77, 256) - s), "related-keys"
    ),
    "chacha20": Weak({"primitive": "chacha20"}, "related-keys"),
    "aesitb128": Weak({"primitive": "aesitb128"}, "related-keys"),
    "chacha20 for one seed": Weak({"primitive": ["blake3"] * 7 + ["chacha20"]}, "related-keys"),
    "the old chacha20": Weak(OLD_CHACHA, "linear-relations"),
    "the old areion": Weak({"revision": "interlocked", "primitive": "areion256"}, "weak-keys"),
    "equal data seeds": Weak({"seeds": {"data1": SAME_SEED, "data3": SAME_SEED}}, "masks"),
    "equal start seeds": Weak({"seeds": {"start1": SAME_SEED, "start3": SAME_SEED}}, "paths", 1),
    "ranks of 64 bits": Weak(stage(ranks=lambda rank, _: rank % 2**64), "ranks"),
    "ranks that ignore the nonce": Weak(
        stage(ranks=lambda _, block: word_of(block) << 64 | word_of(block, 1)), "ranks"
    ),
    "one deal for all": Weak(backend(OneDeal), "ranks"),
    "slots in order": Weak(stage(slots=lambda slots, _: sorted(slots)), "paths", 1 / 2),
    "pixels in order": Weak(stage(paths=lambda path, _: sorted(path)), "paths", 1 / 2),
    "a backend that ignores the paths": Weak(backend(Unshuffled), "paths", 1 / 2),
    "seven noise positions": Weak(stage(noise_positions=lambda n, *_: n % 7), "noise-positions"),
    "noise positions in turn": Weak(
        stage(noise_positions=lambda n, region, p: (p + region) % 8), "noise-positions"
    ),
    "shared noise positions": Weak(
        {"revision": "locksoup", "primitive": "blake3"}, "noise-positions"
    ),
    "no rotation": Weak(stage(data_words=lambda d, *_: d - d % 7), "rotations"),
    "a backend with no rotation": Weak(
        pixel_layer(lambda pos, d, noise: (pos, d - d % 7, noise)), "rotations"
    ),
    "no mask": Weak(stage(data_words=lambda d, *_: d % 7), "masks"),
    "a backend with no mask": Weak(
        pixel_layer(lambda pos, d, noise: (pos, d % 7, noise)), "wire-bytes"
    ),
    "masks of two equal halves": Weak(
        stage(data_words=lambda d, *_: d % 2**32 * (2**32 + 1)), "wire-pixels", 1
    ),
    "masks that ignore the nonce": Weak(
        stage(data_words=lambda _, *place: word_of(*place)), "two-messages"
    ),
    "no noise": Weak(backend(Noiseless), "noise"),
    "one noise bit for a pixel": Weak(
        pixel_layer(lambda pos, d, noise: (pos, d, noise[:1] * 8)), "noise"
    ),
    "the rotation gives the noise position": Weak(
        pixel_layer(lambda pos, d, noise: (pos & 6 | d % 7 % 2, d, noise)), "ties"
    ),
    "the rotation is the mask mod 7": Weak(stage(data_words=lambda d, *_: d & 2**59 - 8), "ties"),
    "a byte is a table of another": Weak(
        output(lambda y, _: y >> 8 << 8 | BOX[y >> 160 & 255]), "collisions"
    ),
    "a word comes again three counters on": Weak(own(overlapping), "collisions"),
    "three bits mostly have even parity": Weak(
        output(lambda y, r: with_bit(y, 5, y >> 30 ^ y >> 61) if r % 2 else y),
        "linear-relations",
    ),
    "a bit is quadratic in three others": Weak(
        output(lambda y, _: with_bit(y, 4, y >> 17 ^ y >> 33 & y >> 100)), "linear-relations"
    ),
    "one bit has a rough period": Weak(own(periodic_bit), "collisions", 1 / 2),
    "a bit sticks at high counters": Weak(own(tires), "bit-bias"),
    "a word is a multiple of 13": Weak(
        output(lambda y, _: with_word(y, 0, y % 2**64 // 13 * 13)), "bit-bias"
    ),
    "a seed byte is sometimes ignored": Weak(own(rarely_deaf), "avalanche", 1 / 2),
    "a complemented seed": Weak(own(complementary), "related-keys"),
    "the seed's halves commute": Weak(
        own(lambda k, s, d: sound(k, b"".join(sorted([s[:16], s[16:]])), d)), "related-keys"
    ),
    "the secrets commute": Weak(meeting(lambda k, s: k * s % (2**255 - 19)), "related-keys"),
    "the nonce's words commute": Weak(
        pixel_data(lambda c, n: (c, b"".join(sorted(chunks(n, 8))))), "related-inputs"
    ),
    "one fixed key in 64 is weak": Weak(
        own(lambda k, s, d: sound(k, s, d if k[3] % 64 != 37 else b"")), "weak-keys", 1 / 2
    ),
    "a nonce of zeros is weak": Weak(pixel_data(lambda c, n: (c * any(n), n)), "weak-keys"),
    "ranks are multiples of 5": Weak(stage(ranks=lambda rank, _: rank - rank % 5), "ranks"),
    "the first rank has a stuck bit": Weak(
        stage(ranks=lambda rank, block: rank | (block == 0) * 0xFF), "ranks", 1
    ),
    "the first noise position is fixed": Weak(
        stage(noise_positions=lambda n, _, p: n if p else 3), "noise-positions", 1 / 2
    ),
    "one pixel in 200 is not rotated": Weak(
        stage(data_words=lambda d, _, p: d if p % 200 else with_rotation(d, 0)), "rotations", 1
    ),
    "masks end after 5,000 pixels": Weak(
        stage(data_words=lambda d, _, p: d if p < 5000 else d % 8), "long-records", 1 / 2
    ),
    "ranks end after 5,000 blocks": Weak(
        stage(ranks=lambda rank, block: rank if block < 5000 else 0), "long-records", 1 / 2
    ),
    "a byte of the mask gives the rotation": Weak(
        stage(data_words=lambda d, *_: with_rotation(d, BOX[d >> 19 & 255] % 7)), "ties", 1 / 8
    ),
    "paths begin in the first half": Weak(stage(paths=early_start), "paths", 1 / 2),
    "only the first pixel moves": Weak(
        stage(paths=lambda path, _: path[:1] + sorted(path[1:])), "paths", 1 / 2
    ),
    "the last slot stays": Weak(
        stage(slots=lambda slots, _: sorted(slots, key=max(slots).__eq__)), "paths", 1 / 2
    ),
    "two bytes are never equal": Weak(
        output(lambda y, _: y ^ (y & 255 == y >> 8 & 255)), "linear-relations", 1
    ),
    "a mask never has 28 ones": Weak(
        stage(data_words=lambda d, *_: d ^ (ones_of_mask(d) == 28) << 3 + d % 53), "masks"
    ),
    "the mask's parity gives the rotation's": Weak(
        stage(data_words=lambda d, *_: with_rotation(d, d % 7 & 6 | ones_of_mask(d) % 2)), "ties"
    ),
    "slots have 16 orders": Weak(
        stage(slots=lambda s, _: Random(s[0] % 16).sample(sorted(s), len(s))), "paths"
    ),
    "noise bits are 1 in 56%": Weak(
        pixel_layer(lambda pos, d, r: (pos, d, bytes(x if x % 7 else 255 for x in r))), "noise", 1
    ),
}
