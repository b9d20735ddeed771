"""A puzzle under examination: a server whose secret and nonces repeat, and an honest client."""

from ..errors import Error, PuzzleError
from ..puzzles import prime_id
from ..reference.puzzles import minimalt, msr, serving
from ..reference.puzzles.common import (
    HEADER_SIZE,
    NONCE_SIZE,
    SECRET_SIZE,
    Header,
    Pulse,
    Secret,
    Verifier,
    service_id,
    unwatched,
)
from ..reference.puzzles.primes import PRIMES
from ..reference.puzzles.stages import PuzzleStages
from .subject import Specimen

SERVICE, CLIENT, NOW, LIFETIME = b"example.org", b"192.0.2.1", 1_800_000_000, 30
SID = service_id(SERVICE)
SMALLEST = prime_id(130)


def require(holds: bool, what: str) -> None:
    """Give no verdict if a control, or an honest exchange, comes out the wrong way."""
    if not holds:
        raise Error(f"the audit cannot judge the puzzles: it expects that {what}")


class Server:
    """Issues and checks puzzles of every kind with the reference. It has no replay store."""

    def __init__(self, specimen: Specimen, secret: type[Secret] = Secret) -> None:
        self.random = specimen.random
        self.stages: PuzzleStages = specimen.backend
        secrets = {0: secret(self.random.read(SECRET_SIZE), SID)}
        primes = dict.fromkeys(msr.KINDS, PRIMES.keys())
        self.verifier = Verifier(SID, NOW, LIFETIME, secrets, primes=primes)

    def header(self, kind: int, level: int, nonce: bytes | None = None) -> bytes:
        """Return a header with a difficulty or a prime's id."""
        nonce = nonce or self.random.read(NONCE_SIZE)
        return Header(kind, level, 0, NOW + LIFETIME, nonce).encode()

    def issue(self, kind: int, level: int, nonce: bytes | None = None) -> bytes:
        """Return a challenge."""
        return serving.issue(self.header(kind, level, nonce), CLIENT, self.verifier)

    def accepts(self, solution: bytes, request: bytes = b"") -> bool:
        """Return whether a solution passes every check."""
        try:
            if solution[0] == minimalt.KIND:
                minimalt.verify(solution, CLIENT, self.verifier)
            else:
                msr.verify(solution, CLIENT, request, self.verifier, self.stages)
        except PuzzleError:
            return False
        return True

    def solved(
        self, challenge: bytes, stages: PuzzleStages | None = None, pulse: Pulse = unwatched
    ) -> bytes:
        """Return the honest client's solution, after seeing that it is accepted."""
        stages = stages or self.stages
        if challenge[0] == minimalt.KIND:
            solution = minimalt.solve(challenge, SID, minimalt.MAX_DIFFICULTY, pulse, stages.search)
        else:
            solution = msr.solve(challenge, SID, b"", PRIMES, pulse, stages)
        require(self.accepts(solution), "an honest solution is accepted")
        return solution

    def tries(self, w: int) -> int:
        """Return how many hashes a new minimaLT puzzle takes."""
        done = []
        self.solved(self.issue(minimalt.KIND, w), pulse=lambda tries, _: done.append(tries))
        return done[-1]


def digest_of(challenge: bytes, stages: PuzzleStages, request: bytes = b"") -> int:
    """Return the d of an MSR challenge."""
    header, tag = challenge[:HEADER_SIZE], challenge[HEADER_SIZE:]
    return msr.digest(msr.seed_of(SID, header, tag, request), PRIMES[challenge[1]], stages)


def answered(challenge: bytes, y: int) -> bytes:
    """Return the solution whose root is y or −y."""
    prime = PRIMES[challenge[1]]
    return challenge + min(y % prime.p, -y % prime.p).to_bytes(prime.size)
