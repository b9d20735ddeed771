"""The buffers that the stages fill. A stream keeps them from one record to the next."""

from collections.abc import Callable


def plain_buffer(size: int) -> memoryview:
    """Return `size` new bytes."""
    return memoryview(bytearray(size))


class Workspace:
    """Named buffers. Asking for a name again gives the same memory, with arbitrary content."""

    def __init__(self, allocate: Callable[[int], memoryview] = plain_buffer) -> None:
        self._allocate = allocate
        self._buffers: dict[str, memoryview] = {}

    def buffer(self, name: str, size: int) -> memoryview:
        """Return a buffer of `size` bytes."""
        if name not in self._buffers or len(self._buffers[name]) < size:
            self._buffers[name] = self._allocate(size)
        return self._buffers[name][:size]

    def three(self, name: str, size: int) -> list[memoryview]:
        """Return three buffers of `size` bytes."""
        whole = self.buffer(name, 3 * size)
        return [whole[:size], whole[size : 2 * size], whole[2 * size :]]
