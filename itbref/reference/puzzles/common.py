"""What both puzzles share (Puzzles 4). All integers are big-endian."""

import hashlib
import hmac
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from ...errors import PuzzleArgumentError, PuzzleError
from ..notation import be, ceil_div

SECRET_SIZE = 32
HEADER_SIZE = 16
NONCE_SIZE = 8
TAG_SIZE = 16  # also of a service id, a target, a beacon, a fingerprint and a replay id
HASH_SIZE = 32

MAX_SERVICE = 255
MAX_CLIENT = 255
MAX_REQUEST = 1024

KEY_IDS = 256
KEY_ID_AT = 2

# A solver calls this often, with the work done and the most there can be. It may raise, to stop it.
Pulse: TypeAlias = Callable[[int, int], None]


def unwatched(done: int, total: int) -> None:
    """The pulse of a solver that nobody watches."""


def check_argument(holds: bool, rule: str) -> None:
    """Refuse a local argument that is out of range. Nothing is truncated or padded."""
    if not holds:
        raise PuzzleArgumentError("argument", rule)


def check_length(name: str, value: bytes, most: int) -> None:
    """Refuse a service, client or request that is too long."""
    if len(value) > most:
        raise PuzzleArgumentError("argument", f"{name} must have at most {most} bytes")


def H(data: bytes) -> bytes:
    """SHA-256."""
    return hashlib.sha256(data).digest()


def HMAC(key: bytes, data: bytes) -> bytes:
    """HMAC-SHA-256."""
    return hmac.digest(key, data, "sha256")


def expand(seed: bytes, size: int) -> bytes:
    """EXPAND, which is MGF1 with SHA-256."""
    return b"".join(H(seed + be(i, 4)) for i in range(ceil_div(size, HASH_SIZE)))[:size]


class Header(NamedTuple):
    """The first 16 bytes of every message (Puzzles 4.3)."""

    kind: int
    difficulty: int  # w, or a prime's id
    key_id: int
    expires: int  # the first Unix second at which the solution is refused
    nonce: bytes

    def encode(self) -> bytes:
        """Return the 16 bytes."""
        check_argument(0 <= self.key_id < KEY_IDS, "key_id must fit in one byte")
        check_argument(0 <= self.expires < 2**40, "expires must fit in five bytes")
        check_argument(len(self.nonce) == NONCE_SIZE, "the nonce must have 8 bytes")
        return bytes([self.kind, self.difficulty, self.key_id]) + be(self.expires, 5) + self.nonce


def kind_and_difficulty(message: bytes) -> tuple[int, int]:
    """Return the first two fields of a message from the peer."""
    if len(message) < HEADER_SIZE:
        raise PuzzleError("malformed", "the message is shorter than a header")
    return message[0], message[1]


def expiry(message: bytes) -> int:
    """Return the `expires` of a message."""
    return int.from_bytes(message[3:8])


def service_id(service: bytes) -> bytes:
    """Return `sid` (Puzzles 4.4)."""
    check_length("service", service, MAX_SERVICE)
    return H(b"itbref/puzzle/1/service" + service)[:TAG_SIZE]


def epoch_secret(master: bytes, epoch: int) -> bytes:
    """Return the secret of an epoch (Puzzles 8.2)."""
    check_argument(len(master) == SECRET_SIZE, "master must have 32 bytes")
    return HMAC(master, b"itbref/puzzle/1/secret" + be(epoch, 8))


class Secret:
    """A server's secret, as used for one service."""

    def __init__(self, key: bytes, sid: bytes) -> None:
        check_argument(len(key) == SECRET_SIZE, "a secret must have 32 bytes")
        self.key, self.sid = key, sid

    def tag(self, header: bytes, client: bytes) -> bytes:
        """Return the value that only the server can make, and later knows again (Puzzles 4.4)."""
        return HMAC(self.key, self.sid + header + client)[:TAG_SIZE]

    def beacon(self, epoch: int) -> bytes:
        """Return the beacon of the epoch whose secret this is (Puzzles 6.4)."""
        return HMAC(self.key, self.sid + b"\xf0" + be(epoch, 8))[:TAG_SIZE]


def fingerprint(sid: bytes, epoch: int, beacon: bytes) -> bytes:
    """Return what may be published ahead of a beacon (Puzzles 6.4)."""
    return H(sid + b"\xf1" + be(epoch, 8) + beacon)[:TAG_SIZE]


@dataclass(frozen=True)
class Verifier:
    """What a server knows and demands at one moment (Puzzles 8.1), and the checks that need it."""

    sid: bytes
    now: int
    max_lifetime: int
    secrets: Mapping[int, Secret]
    min_difficulty: int = 0  # minimaLT only; the rest is for MSR
    beacons: Mapping[int, bytes] = field(default_factory=dict, repr=False)
    primes: Mapping[int, Collection[int]] = field(default_factory=dict)  # for each accepted kind

    def check_expiry(self, solution: bytes) -> None:
        """Step 3 of both verifications."""
        expires = expiry(solution)
        if expires <= self.now:
            raise PuzzleError("expired", "the puzzle has expired")
        if expires > self.now + self.max_lifetime:
            raise PuzzleError("future", "the puzzle expires too far ahead")

    def beacon_of(self, solution: bytes) -> bytes:
        """Step 4, for a minted solution."""
        beacon = self.beacons.get(solution[KEY_ID_AT])
        if beacon is None:
            raise PuzzleError("unknown-key", "the solution names no current beacon")
        return beacon

    def check_tag(self, solution: bytes, client: bytes) -> bytes:
        """Steps 4 and 5, for any other. Returns the tag, which follows the header."""
        secret = self.secrets.get(solution[KEY_ID_AT])
        if secret is None:
            raise PuzzleError("unknown-key", "the puzzle names no current secret")
        tag = secret.tag(solution[:HEADER_SIZE], client)
        if not hmac.compare_digest(tag, solution[HEADER_SIZE : HEADER_SIZE + TAG_SIZE]):
            raise PuzzleError("bad-tag", "unsolved, or for another client, service or secret")
        return tag
