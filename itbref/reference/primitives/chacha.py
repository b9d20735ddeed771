"""The ChaCha20 adapter (Primitives 6.3)."""

from ..notation import chunks, le, xor


def chacha20(key: bytes, seed: bytes, data: bytes) -> bytes:
    """Folded data ⊕ folded keystream. Affine in the data, so not a PRF."""
    from Crypto.Cipher import ChaCha20

    keystream = ChaCha20.new(key=xor(key, seed), nonce=bytes(12))
    y = le(len(data), 8) + bytes(24)
    for piece in chunks(data, 24):
        z = keystream.encrypt(bytes(32))
        y = xor(y, xor(bytes(8) + piece, z))
    return y
