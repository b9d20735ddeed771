"""Taking a challenge or a solution apart (Puzzles 4.3). This verifies nothing."""

from typing import Literal, NamedTuple, cast

from ..errors import PuzzleError
from ..reference.notation import Buffer
from ..reference.puzzles import minimalt, msr
from ..reference.puzzles.common import (
    HEADER_SIZE,
    KEY_ID_AT,
    NONCE_SIZE,
    TAG_SIZE,
    expiry,
    kind_and_difficulty,
)
from ..reference.puzzles.primes import PRIMES
from .arguments import as_bytes
from .primes import Family, Scheme


class Message(NamedTuple):
    """The fields of a challenge or a solution. Those that its kind lacks are None."""

    scheme: Scheme
    role: Literal["challenge", "solution"]
    kind: int
    key_id: int  # of a secret, or in a minted solution of a beacon
    expires: int  # the first Unix second at which the solution is refused
    nonce: bytes
    difficulty: int | None = None  # minimaLT's hidden bits
    prime_id: int | None = None
    family: Family | None = None  # of that prime
    bits: int | None = None
    hint: bytes | None = None
    target: bytes | None = None
    tag: bytes | None = None  # in a minimaLT solution, the specification's r
    root: int | None = None
    quotient: int | None = None


def inspect(message: Buffer) -> Message:
    """Return the fields of a challenge or a solution of either scheme.

    Anyone can write any of them: only `Gate.verify` tells whether a solution is genuine.
    Raises PuzzleError with the reason `malformed` for what is neither a challenge nor a solution.
    """
    message = as_bytes("message", message)
    kind, level = kind_and_difficulty(message)
    header = kind, message[KEY_ID_AT], expiry(message), message[:HEADER_SIZE][-NONCE_SIZE:]
    if kind == minimalt.KIND:
        return with_hidden_bits(Message("minimalt", "solution", *header), level, message)
    if kind in msr.KINDS:
        return with_prime(Message("msr", "solution", *header), level, message)
    kinds = ", ".join(f"{each:02x}" for each in sorted((minimalt.KIND, *msr.KINDS)))
    raise PuzzleError("malformed", f"a challenge or a solution begins with one of {kinds}")


def with_hidden_bits(fields: Message, w: int, message: bytes) -> Message:
    """Add the fields of minimaLT (Puzzles 5.1 and 5.2)."""
    if w > minimalt.MAX_DIFFICULTY:
        raise PuzzleError("malformed", f"the difficulty {w} is above {minimalt.MAX_DIFFICULTY}")
    first, second = message[HEADER_SIZE:][:TAG_SIZE], message[-TAG_SIZE:]
    if len(message) == minimalt.SOLUTION_SIZE:
        return fields._replace(difficulty=w, tag=first)
    if len(message) != minimalt.PUZZLE_SIZE:
        raise wrong_length("minimaLT", minimalt.SOLUTION_SIZE, minimalt.PUZZLE_SIZE)
    if int.from_bytes(first) % 2**w:
        raise PuzzleError("malformed", "the hint's hidden bits are not zero")
    return fields._replace(role="challenge", difficulty=w, hint=first, target=second)


def with_prime(fields: Message, prime_id: int, message: bytes) -> Message:
    """Add the fields of MSR (Puzzles 6.1 and 6.2)."""
    if prime_id not in PRIMES:
        raise PuzzleError("malformed", f"no prime has the id {prime_id:02x}")
    prime, interactive = PRIMES[prime_id], fields.kind in msr.INTERACTIVE_KINDS
    x_at = msr.CHALLENGE_SIZE if interactive else HEADER_SIZE
    q_at, tag = x_at + prime.size, message[HEADER_SIZE:x_at] or None
    family = cast(Family, prime.family)
    fields = fields._replace(prime_id=prime_id, family=family, bits=prime.bits, tag=tag)
    if interactive and len(message) == x_at:
        return fields._replace(role="challenge")
    size = q_at + (prime.size if fields.kind & msr.QUOTIENT else 0)
    if len(message) != size:
        what = f"the kind {fields.kind:02x} and {msr.describe(prime_id)}"
        raise wrong_length(what, size, x_at if interactive else None)
    quotient = int.from_bytes(message[q_at:]) if size > q_at else None
    return fields._replace(root=int.from_bytes(message[x_at:q_at]), quotient=quotient)


def wrong_length(what: str, solution: int, challenge: int | None) -> PuzzleError:
    """Return the refusal of a message that has neither of these sizes."""
    other = f", and a challenge {challenge}" if challenge else ""
    return PuzzleError(
        "malformed", f"wrong length: for {what}, a solution has {solution} bytes{other}"
    )
