"""The reference, for experiments: your own primitive, seeds, randomness or stage (docs/lab.md).

Nothing here is for protecting data, and its keys cannot be saved.
"""

from .cipher import Cipher, Trace
from .primitive import Primitive

__all__ = ["Cipher", "Primitive", "Trace"]
