"""The MSR puzzle: the client finds a square root, modulo a prime, of a hash of its request."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING

from ...errors import PuzzleError
from ..notation import be
from .common import (
    HEADER_SIZE,
    MAX_CLIENT,
    MAX_REQUEST,
    TAG_SIZE,
    H,
    Header,
    Pulse,
    Secret,
    Verifier,
    check_argument,
    check_length,
    kind_and_difficulty,
)
from .primes import PRIMES, Plain, Prime

if TYPE_CHECKING:
    from .stages import PuzzleStages

# Kinds (Puzzles 4.3).
INTERACTIVE = 0x02
MINTED = 0x03  # non-interactive
QUOTIENT = 0x10  # added to either

INTERACTIVE_KINDS = (INTERACTIVE, INTERACTIVE | QUOTIENT)
MINTED_KINDS = (MINTED, MINTED | QUOTIENT)
KINDS = INTERACTIVE_KINDS + MINTED_KINDS

CHALLENGE_SIZE = HEADER_SIZE + TAG_SIZE


def seed_of(sid: bytes, header: bytes, token: bytes, request: bytes) -> bytes:
    """Return `seed` (Puzzles 6.1). The token is the challenge's tag, or a beacon."""
    return H(b"itbref/puzzle/1/msr-seed" + sid + header + token + request)


def digest(seed: bytes, prime: Prime, stages: PuzzleStages) -> int:
    """Return d, which has one bit fewer than p."""
    return int.from_bytes(stages.expand(seed, prime.size)) & ((1 << prime.bits - 1) - 1)


def root(d: int, prime: Prime, pulse: Pulse, stages: PuzzleStages) -> int:
    """Return the smaller root of d or of g·d, whichever is a square (Puzzles 6.1)."""
    p, exponent_bits = prime.p, prime.bits - 2
    if d == 0:
        raise PuzzleError("no-solution", "the digest is zero")
    pulse(0, exponent_bits)

    if isinstance(prime, Plain):
        # The square of this is d or −d, whichever is the residue.
        y = stages.power(d, (p + 1) >> 2, p, pulse)
    else:
        a = d if stages.jacobi(d, p) == 1 else prime.g * d % p
        t = 1
        while stages.jacobi(a * t * t - 4, p) != -1:
            t += 1
            pulse(0, exponent_bits)
        y = stages.lucas((a * t * t - 2) % p, prime, pulse) * pow(t, -1, p) % p
    return min(y, p - y)


def answer(seed: bytes, kind: int, prime: Prime, pulse: Pulse, stages: PuzzleStages) -> bytes:
    """Return the root x, and ⌊x²/p⌋ if the kind asks for it."""
    x = root(digest(seed, prime, stages), prime, pulse, stages)
    if kind & QUOTIENT:
        return be(x, prime.size) + be(x * x // prime.p, prime.size)
    return be(x, prime.size)


def issue(secret: Secret, header: Header, client: bytes) -> bytes:
    """Return an interactive challenge (Puzzles 6.2)."""
    check_argument(header.kind in INTERACTIVE_KINDS, "a challenge has the kind 02 or 12")
    check_argument(header.difficulty in PRIMES, "no prime has this id")
    check_length("client", client, MAX_CLIENT)
    head = header.encode()
    return head + secret.tag(head, client)


def solve(
    challenge: bytes,
    sid: bytes,
    request: bytes,
    primes: Collection[int],
    pulse: Pulse,
    stages: PuzzleStages,
) -> bytes:
    """Return the solution to an interactive challenge (Puzzles 6.2)."""
    check_length("request", request, MAX_REQUEST)
    kind, prime_id = kind_and_difficulty(challenge)
    if len(challenge) != CHALLENGE_SIZE or kind not in INTERACTIVE_KINDS or prime_id not in PRIMES:
        raise PuzzleError("malformed", "wrong length, kind or prime for a challenge")
    if prime_id not in primes:
        raise PuzzleError("policy", f"{describe(prime_id)} is not allowed")

    seed = seed_of(sid, challenge[:HEADER_SIZE], challenge[HEADER_SIZE:], request)
    return challenge + answer(seed, kind, PRIMES[prime_id], pulse, stages)


def mint(
    header: Header, beacon: bytes, sid: bytes, request: bytes, pulse: Pulse, stages: PuzzleStages
) -> bytes:
    """Return a non-interactive solution, whose header the client writes (Puzzles 6.2)."""
    check_argument(header.kind in MINTED_KINDS, "a minted solution has the kind 03 or 13")
    check_argument(header.difficulty in PRIMES, "no prime has this id")
    check_argument(len(beacon) == TAG_SIZE, "a beacon's value has 16 bytes")
    check_length("request", request, MAX_REQUEST)
    head = header.encode()
    seed = seed_of(sid, head, beacon, request)
    return head + answer(seed, header.kind, PRIMES[header.difficulty], pulse, stages)


def verify(
    solution: bytes, client: bytes, request: bytes, verifier: Verifier, stages: PuzzleStages
) -> bytes:
    """Check a solution and return its replay id (Puzzles 6.3). Step 9 is the caller's."""
    check_length("client", client, MAX_CLIENT)

    # Step 1.
    kind, prime_id = kind_and_difficulty(solution)
    if kind not in KINDS or prime_id not in PRIMES:
        raise PuzzleError("malformed", "unknown kind or prime")
    prime, interactive = PRIMES[prime_id], kind in INTERACTIVE_KINDS
    x_at = CHALLENGE_SIZE if interactive else HEADER_SIZE
    q_at = x_at + prime.size
    if len(solution) != q_at + (prime.size if kind & QUOTIENT else 0):
        raise PuzzleError("malformed", "wrong length for this kind and prime")
    if len(request) > MAX_REQUEST:
        raise PuzzleError("malformed", f"the request has more than {MAX_REQUEST} bytes")

    # Steps 2 and 3.
    if kind not in verifier.primes:
        raise PuzzleError("policy", f"the kind {kind:02x} is not accepted")
    if prime_id not in verifier.primes[kind]:
        raise PuzzleError("policy", f"{describe(prime_id)} is not accepted")
    verifier.check_expiry(solution)

    # Steps 4 and 5. A forged tag thus costs no big product.
    token = verifier.check_tag(solution, client) if interactive else verifier.beacon_of(solution)

    # Step 6. As p is odd, p >> 1 is (p − 1)/2.
    x = int.from_bytes(solution[x_at:q_at])
    if not 1 <= x <= prime.p >> 1:
        raise PuzzleError("non-canonical", "the root is not from 1 to (p - 1)/2")

    # Step 8.
    seed = seed_of(verifier.sid, solution[:HEADER_SIZE], token, request)
    d = digest(seed, prime, stages)
    y = stages.square(x, prime.p, int.from_bytes(solution[q_at:]) if kind & QUOTIENT else None)
    if y != d and y != prime.g * d % prime.p:
        raise PuzzleError("bad-root", "unsolved, or for another request, service or beacon")

    # Step 7.
    return token if interactive else seed[:TAG_SIZE]


def describe(prime_id: int) -> str:
    """Name a prime in a message."""
    return f"the {PRIMES[prime_id].family} prime of {PRIMES[prime_id].bits} bits"
