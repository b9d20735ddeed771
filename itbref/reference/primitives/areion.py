"""The Areion permutations, and the adapters built on a sum of two (Primitives 4)."""

from collections.abc import Callable

from ..notation import chunks, integers, le, xor
from .aes_round import BLOCK, L, R, blocks_from_hex

# Digits of π, but C[7] is displaced by one digit, as it is in the designers' code.
C = blocks_from_hex("""
    447370032e8a1913d308a385886a3f24  896c4eec98fa2e08d0319f29223809a4
    6c0ce934cf6654be7713d038e6212845  170947b5b5d5843fdd507cc9b729acc0
    acb5df98a60b31d11bfb7989d9d51692  967e266aedafe1b8b7df1ad0db72fd2f
    f76c91b34799a124997f2cf145907cba  90e67415870d923666c1ef58282e1f80
    58b68e728f74950d7e3d93f4a3fe58a4  b5595ac21da4547bee4a158258cd8b71
    f085602823b0d1c51360f22a39d5309c  0e183a60b0dc798eef38dbb8187941ca
    274b31bdc17715d73e8a1eb08b0e9e6c  94ab55aaf32555e6605c6055da2faf78
    b610ab2a6a39ca554014e86362984857
""")

E = b"\x01"


def p256(state: bytes) -> bytes:
    """The permutation Areion-256 (Primitives 4.1)."""
    x0, x1 = integers(state, BLOCK)
    for i in range(10):
        x0, x1 = R(R(x0) ^ C[i]) ^ x1, L(x0)
    return b"".join(le(x, BLOCK) for x in (x0, x1))


def p512(state: bytes) -> bytes:
    """The permutation Areion-512 (Primitives 4.1)."""
    x0, x1, x2, x3 = integers(state, BLOCK)
    for i in range(15):
        x0, x1, x2, x3 = R(x0) ^ x1, R(L(x2) ^ C[i]), R(x2) ^ x3, L(x0)
    return b"".join(le(x, BLOCK) for x in (x0, x1, x2, x3))


def absorb(permute: Callable[[bytes], bytes], key: bytes, seed: bytes, data: bytes) -> bytes:
    """Chain P(x ⊕ K) ⊕ P(x ⊕ S ⊕ E) over the data (Primitives 4.2)."""
    width = len(seed)
    x = le(len(data), 8) + bytes(width - 8)
    for piece in chunks(data, width - 8):
        x = xor(x, bytes(8) + piece)
        x = xor(permute(xor(x, key)), permute(xor(x, xor(seed, E))))
    return x


def areion256(key: bytes, seed: bytes, data: bytes) -> bytes:
    """The adapter over Areion-256."""
    return absorb(p256, key, seed, data)


def areion512(key: bytes, seed: bytes, data: bytes) -> bytes:
    """The adapter over Areion-512."""
    return absorb(p512, key, seed, data)
