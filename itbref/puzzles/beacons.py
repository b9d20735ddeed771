"""A beacon as it is handed to clients: BE(epoch, 8) ‖ value. Its id is the epoch modulo 256."""

from collections.abc import Mapping

from ..reference.notation import Buffer, be
from ..reference.puzzles import common
from ..reference.puzzles.common import KEY_IDS, TAG_SIZE, check_argument, service_id
from .arguments import as_bytes, whole

EPOCH_SIZE = 8
BEACON_SIZE = EPOCH_SIZE + TAG_SIZE


def pack(epoch: int, value: bytes) -> bytes:
    """Return the 24 bytes that `mint` takes."""
    return be(epoch, EPOCH_SIZE) + value


def unpack(beacon: Buffer) -> tuple[int, bytes]:
    """Return a beacon's epoch and value."""
    beacon = as_bytes("beacon", beacon)
    check_argument(len(beacon) == BEACON_SIZE, f"beacon must have {BEACON_SIZE} bytes")
    return int.from_bytes(beacon[:EPOCH_SIZE]), beacon[EPOCH_SIZE:]


def fingerprint(service: Buffer, beacon: Buffer) -> bytes:
    """Return the 16 bytes to look for among a gate's `fingerprints`, before minting."""
    return common.fingerprint(service_id(as_bytes("service", service)), *unpack(beacon))


def checked_beacons(beacons: Mapping[int, Buffer]) -> dict[int, bytes]:
    """Return a copy of the beacons that an application lists by epoch."""
    table = {
        whole("a beacon's epoch", epoch, 0, 2**64 - 1): as_bytes("a beacon", value)
        for epoch, value in beacons.items()
    }
    check_argument(set(map(len, table.values())) == {TAG_SIZE}, "beacons must be 16 bytes each")
    distinct = len({epoch % KEY_IDS for epoch in table}) == len(table)
    check_argument(distinct, "the beacons' epochs must differ modulo 256")
    return table
