"""The check that a backend must pass before its puzzles are timed."""

from collections.abc import Callable, Iterator
from functools import cache

from ..reference.puzzles import minimalt
from ..reference.puzzles.common import H, Header, Secret, Verifier, unwatched
from ..reference.puzzles.primes import PRIMES, Proth
from ..reference.randomness import SeededRandom
from ..reference.stages import REFERENCE, Backend


def questions() -> Iterator[tuple[str, Callable[[Backend], object]]]:
    """Yield the same questions every time, each with the name of its stage."""
    random = SeededRandom(b"puzzles")

    def ask(stage: str, *arguments: object) -> tuple[str, Callable[[Backend], object]]:
        return stage, lambda backend: getattr(backend, stage)(*arguments)

    start = random.read(44) + bytes(4)
    for c in (*range(33), 1000, 1024):
        yield ask("search", start, H(minimalt.candidate(start, c))[:16], 1024, unwatched)

    secret, clients = Secret(random.read(32), random.read(16)), [random.read(n) for n in range(256)]
    puzzles = [minimalt.issue(secret, Header(1, len(c) % 3, 0, 1, bytes(8)), c) for c in clients]
    verifier = Verifier(secret.sid, now=0, max_lifetime=1, secrets={0: secret})
    yield ask("screen", [puzzle[:32] for puzzle in puzzles], clients, verifier)

    for prime in PRIMES.values():
        x = int.from_bytes(random.read(prime.size)) % prime.p
        yield ask("expand", random.read(32), prime.size)
        yield ask("square", x, prime.p, None)
        if not isinstance(prime, Proth):  # Each timed solution checks a whole exponent.
            yield ask("power", x, x % 2**200, prime.p, unwatched)
        elif prime.bits <= 2058:
            yield ask("jacobi", x, prime.p)
            yield ask("lucas", x, prime, unwatched)


@cache
def reference_answers() -> list[object]:
    """Return the right answers."""
    return [question(REFERENCE) for _, question in questions()]


def disagreement(backend: Backend) -> str | None:
    """Return the first stage in which `backend` differs from the reference, if any."""
    pairs = zip(questions(), reference_answers(), strict=True)
    return next((stage for (stage, question), right in pairs if question(backend) != right), None)
