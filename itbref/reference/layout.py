"""The parts of a record, and reading one off the wire (Frozen 13.1)."""

from collections.abc import Sequence
from typing import NamedTuple

from ..errors import DecryptionError
from .key import CoreKey
from .notation import be
from .pixels import PIXEL_PAYLOAD, PIXEL_SIZE, region_spans
from .reading import Read

MAX_PIXELS = 10_000_000

FINAL, NOT_FINAL = 0xFF, 0x00  # the values of the flag


class Record(NamedTuple):
    """A record as it stands on the wire."""

    prefix: bytes
    nonces: bytes  # as much of them as is sent in clear
    side: int  # W, which is also V in any record that a sender writes
    container: memoryview

    @property
    def header(self) -> bytes:
        """All that precedes the container."""
        return self.prefix + self.nonces + be(self.side, 2) + be(self.pixels // self.side, 2)

    @property
    def pixels(self) -> int:
        """P: the number of pixels."""
        return len(self.container) // PIXEL_SIZE


class Place(NamedTuple):
    """Where a record stands in a stream."""

    stream_id: bytes  # empty if it is this record's own prefix
    offset: int  # the pixels of all earlier records
    alone: bool = False  # whether the stream is a message, and so has no other record

    def after(self, record: Record) -> "Place":
        """Return the place that follows, when `record` stands in this one."""
        return Place(self.stream_id or record.prefix, self.offset + record.pixels)


def payload_sizes(pixels: int) -> list[int]:
    """Return the size of each region's payload."""
    return [PIXEL_PAYLOAD * len(span) for span in region_spans(pixels)]


def cut_trailer(
    key: CoreKey, payloads: Sequence[memoryview]
) -> tuple[list[memoryview], memoryview]:
    """Return the bodies Y_0, Y_1 and Y_2′, then the tag and flag, which are empty with no MAC."""
    y0, y1, y2 = payloads
    end = len(y2) - key.trailer_size
    return [y0, y1, y2[:end]], y2[end:]


def read_record(key: CoreKey, read: Read) -> Record | None:
    """Take one record off the input, or return None at its end (Frozen 13.3, step 1)."""
    header = read_header(key, read)
    if header and header[-4:-2] != header[-2:]:  # W must equal V.
        raise DecryptionError("malformed", "not a valid header for this key")
    return read_rest(key, header, read) if header else None


def header_size(key: CoreKey) -> int:
    """Return the size of a prefix, the nonces that are sent in clear, W and V."""
    return key.revision.record_prefix_size + key.revision.nonce_parts(key)[0] + 4


def read_header(key: CoreKey, read: Read) -> bytes:
    """Return a whole header, or nothing at the input's end."""
    size = header_size(key)
    header = bytes(read(size))
    if 0 < len(header) < size:
        raise DecryptionError("malformed", "the input ends inside a header")
    return header


def read_rest(key: CoreKey, header: bytes, read: Read) -> Record:
    """Return the record that begins with `header`."""
    width, height = int.from_bytes(header[-4:-2], "big"), int.from_bytes(header[-2:], "big")
    if not 0 < width * height <= MAX_PIXELS:
        raise DecryptionError("malformed", "not a valid header for this key")

    container = memoryview(read(PIXEL_SIZE * width * height))
    if len(container) < PIXEL_SIZE * width * height:
        raise DecryptionError("malformed", "the input ends inside a record")
    prefix_size = key.revision.record_prefix_size
    return Record(header[:prefix_size], header[prefix_size:-4], width, container)
