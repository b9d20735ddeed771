"""A keyed hash of the user's own."""

from collections.abc import Callable
from dataclasses import dataclass

from ..reference.primitives import Adapter

WIDTHS = (16, 32, 64)


@dataclass(frozen=True)
class Primitive:
    """`hash(fixed_key, seed, data)` takes a seed of `width` bytes, and returns as many.

    The width is 16, 32 or 64. The fixed key has `key_size` bytes, by default none.
    """

    hash: Callable[[bytes, bytes, bytes], bytes]
    width: int
    key_size: int = 0

    def __post_init__(self) -> None:
        if not callable(self.hash) or {type(self.width), type(self.key_size)} != {int}:
            raise TypeError("a primitive takes a function, and then two sizes in bytes")
        if self.width not in WIDTHS:
            raise ValueError("width must be 16, 32 or 64 bytes")
        if self.key_size < 0:
            raise ValueError("key_size must not be negative")


def adapter(primitive: Primitive) -> Adapter:
    """Return the primitive as the reference takes it, with a check of each result."""

    def checked(fixed_key: bytes, seed: bytes, data: bytes) -> bytes:
        result = primitive.hash(fixed_key, seed, data)
        if not isinstance(result, bytes) or len(result) != primitive.width:
            raise ValueError(f"the primitive must return {primitive.width} bytes")
        return result

    return Adapter("the primitive", primitive.width, primitive.key_size, checked)
