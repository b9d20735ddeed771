"""The reference against the specification's worked examples, and against libraries."""

import ast
from dataclasses import replace
from pathlib import Path

import pytest
from Crypto.Cipher import AES
from hypothesis import given
from hypothesis import strategies as st

import itbref.reference
from itbref.audit.running import draw_seed, draw_seeds, seal
from itbref.reference import cobs, interlock, pixels
from itbref.reference.interlock import A, B
from itbref.reference.key import CoreKey
from itbref.reference.notation import integer, le
from itbref.reference.primitives import ADAPTERS
from itbref.reference.primitives.aes_round import SBOX, L, R, double
from itbref.reference.randomness import SeededRandom
from itbref.reference.revisions import INTERLOCKED
from itbref.reference.stages import REFERENCE

SEEDS = draw_seeds(SeededRandom(b""), ADAPTERS["blake3"], 512)
KEY = CoreKey(INTERLOCKED, SEEDS, None, nonce_bits=128)


@given(st.binary(min_size=16, max_size=16), st.binary(min_size=16, max_size=16))
def test_the_bare_rounds_make_aes(key, block):
    words, constant = [integer(key[at : at + 4]) for at in range(0, 16, 4)], 1
    x = integer(block) ^ integer(key)
    for step in [R] * 9 + [L]:
        last = le(words[3], 4).translate(SBOX)
        carry = integer(last[1:] + last[:1]) ^ constant
        words = [carry := carry ^ word for word in words]
        constant = double(constant)
        x = step(x) ^ sum(word << 32 * i for i, word in enumerate(words))
    assert le(x, 16) == AES.new(key, AES.MODE_ECB).encrypt(block)


@pytest.mark.parametrize(
    ("rank", "masks"),
    [
        (0, (0x00000000FFFF, 0x0000FFFF0000, 0xFFFF00000000)),
        (1, (0x00000000FFFF, 0x00017FFF0000, 0xFFFE80000000)),
        (B, (0x000000017FFF, 0x0000FFFE8000, 0xFFFF00000000)),
        (A * B - 1, (0xFFFF00000000, 0x0000FFFF0000, 0x00000000FFFF)),
        (2**128 - 1, (0x6A2858052462, 0x114024EA911C, 0x849783104A81)),
    ],
)
def test_masks_of_triple_6_2(rank, masks):
    assert tuple(sum(1 << p for p in chosen) for chosen in interlock.position_sets(rank)) == masks


@pytest.mark.parametrize(
    ("lane", "encoded"),
    [
        ("0000", "010101"),
        ("11220033", "0311220233"),
        ("aa" * 253, "fe" + "aa" * 253),
        ("aa" * 254, "ff" + "aa" * 254 + "01"),
        ("aa" * 254 + "00", "ff" + "aa" * 254 + "0101"),
        ("aa" * 255, "ff" + "aa" * 254 + "02aa"),
    ],
    ids=range(6),
)
def test_cobs_of_triple_7(lane, encoded):
    assert cobs.encode(bytes.fromhex(lane)).hex() == encoded
    assert cobs.decode(bytes.fromhex(encoded)).hex() == lane


@pytest.mark.parametrize(("bits", "size"), [(512, 5132), (1024, 9932), (2048, 18564)])
def test_smallest_records_of_triple_8(bits, size):
    key = CoreKey(INTERLOCKED, draw_seeds(SeededRandom(b""), ADAPTERS["blake2b512"], bits), None)
    assert len(seal(REFERENCE, key, b"x", SeededRandom(b""), None)) == size


def test_pixel_of_triple_9():
    payload, pixel = bytes.fromhex("01020304050607"), bytes.fromhex("1edbcc948fcacd88")
    assert pixels.encode_pixel(payload, 5, 0x0123456789ABCDEF, bytes(8)) == pixel
    assert pixels.decode_pixel(pixel, 5, 0x0123456789ABCDEF) == payload


def test_equal_nonces_are_drawn_again():
    class Stuttering:
        draws = iter([b"a", b"a", b"a", b"b"])

        def read(self, size):
            return next(self.draws) * size

    assert INTERLOCKED.draw_nonces(KEY, Stuttering()) == (b"b" * 16, b"a" * 16)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seeds": SEEDS._replace(lock=SEEDS.start3)}, "lock and start3 have equal"),
        (
            {
                "seeds": SEEDS._replace(
                    data1=draw_seed(SeededRandom(b"1"), ADAPTERS["aescmac"], 512)
                )
            },
            "different widths",
        ),
        (
            {"seeds": SEEDS._replace(data1=draw_seed(SeededRandom(b"1"), ADAPTERS["blake3"], 256))},
            "512 to 2048",
        ),
        ({"nonce_bits": 192}, "nonce_bits"),
        ({"barrier_fill": 3}, "barrier_fill"),
        ({"tag_stub": 65}, "tag_stub"),
    ],
)
def test_bad_keys_and_parameters(change, message):
    with pytest.raises(ValueError, match=message):
        replace(KEY, **change)


def test_a_message_is_at_most_64_mib():
    with pytest.raises(ValueError, match="at most 67108864"):
        seal(REFERENCE, KEY, bytes(2**26 + 1), SeededRandom(b""), None)


def test_the_reference_imports_only_errors_from_the_package():
    root = Path(itbref.reference.__file__).parent
    outside = set()
    for path in root.rglob("*.py"):
        depth = len(path.relative_to(root).parts)
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom) and (
                node.level > depth or "itbref" in str(node.module)
            ):
                outside.add(node.module)
    assert outside == {"errors"}
