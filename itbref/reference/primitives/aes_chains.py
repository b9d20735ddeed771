"""The two adapters that chain AES over 16-byte blocks (Primitives 3 and 6.1)."""

from ..notation import chunks, integer, integers, le, xor
from .aes_round import BLOCK, R, blocks_from_hex

# Initial values of SHA-256, SHA-512 and SHA-384.
A = blocks_from_hex("""
    6a09e667bb67ae853c6ef372a54ff53a  510e527f9b05688c1f83d9ab5be0cd19
    6a09e667f3bcc908bb67ae8584caa73b  3c6ef372fe94f82ba54ff53a5f1d36f1
    510e527fade682d19b05688c2b3e6c1f  1f83d9abfb41bd6b5be0cd19137e2179
    cbbb9d5dc1059ed8629a292a367cd507  9159015a3070dd17152fecd8f70e5939
""")


def aesitb128(key: bytes, seed: bytes, data: bytes) -> bytes:
    """One AES round for each block, then two more (Primitives 3). Not a PRF."""
    padding = BLOCK - len(data) % BLOCK
    padded = data + bytes([padding]) * padding

    x = integer(key) ^ integer(seed)
    for i, block in enumerate(integers(padded, BLOCK)):
        x = R(x ^ block) ^ A[i % 8]
    return le(R(R(x) ^ A[0]) ^ A[1], BLOCK)


def aescmac(key: bytes, seed: bytes, data: bytes) -> bytes:
    """A zero-filled AES-128 CBC-MAC (Primitives 6.1). Despite its name, not CMAC."""
    from Crypto.Cipher import AES

    aes = AES.new(key, AES.MODE_ECB)
    x = xor(seed, le(len(data), 8) + le(len(data), 8))
    for piece in chunks(data, BLOCK):
        x = aes.encrypt(xor(x, piece))
    return x
