"""Demonstrations: ways to pass a puzzle without doing its work (Puzzles 12)."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from math import prod, sqrt

from ..backend.delegating import DelegatingBackend
from ..errors import PuzzleError
from ..puzzles import Gate, MemoryStore, inspect, mint, prime_id, solve
from ..reference.puzzles import minimalt, msr
from ..reference.puzzles.common import (
    HEADER_SIZE,
    NONCE_SIZE,
    SECRET_SIZE,
    TAG_SIZE,
    Secret,
    unwatched,
)
from ..reference.puzzles.primes import PRIMES
from .puzzles_subject import (
    CLIENT,
    NOW,
    SERVICE,
    SID,
    SMALLEST,
    Server,
    answered,
    digest_of,
    require,
)
from .subject import Shown, Specimen, needs

OWNER, THIEF = CLIENT + b", with the owner's key", CLIENT + b", with the thief's key"

GUESSES, GUESSED_BITS = 4096, 6
FORGERIES, NARROW_SIZE = 256, 2  # bytes of a digest that is too narrow
SMALL_PRIMES = [n for n in range(2, 256) if all(n % below for below in range(2, n))]


def bearer_token(specimen: Specimen) -> Shown:
    """Whoever sends a solution first is served, if they can claim what it binds."""
    backend, is_msr = specimen.backend, specimen.name == "msr"
    master = specimen.random.read(SECRET_SIZE)
    gate = Gate(SERVICE, master, MemoryStore(), 130, clock=lambda: NOW, backend=backend)
    request = b"hello" if is_msr else b""

    def fate(solution: bytes, client: bytes, request: bytes = request) -> str:
        try:
            gate.verify(solution, client, request)
        except PuzzleError as error:
            return f"refused ({error.reason})"
        return "accepted"

    def solved(client: bytes) -> bytes:
        issued = gate.issue(client, "msr", bits=130) if is_msr else gate.issue(client, difficulty=8)
        return solve(issued, SERVICE, request, backend, deadline=None)

    def minted() -> bytes:
        beacon = gate.beacon()
        return mint(
            SERVICE, request, beacon, 130, backend=backend, clock=lambda: NOW, deadline=None
        )

    stolen, bound = solved(CLIENT), solved(OWNER)
    thief, owner, control = fate(stolen, CLIENT), fate(stolen, CLIENT), fate(bound, THIEF)
    honest = fate(bound, OWNER)
    require(honest == "accepted" != control, "a solution is for its own client, and for no other")
    evidence = f"a copy sent first from the same address is {thief}, and then the owner is {owner}"
    if is_msr:
        evidence += (
            f". A minted one from any client is {fate(minted(), THIEF)}; with another request it is"
            f" {fate(minted(), CLIENT, b'bye')}, and an issued one is"
            f" {fate(solved(CLIENT), CLIENT, b'bye')}"
        )
    evidence += f". Control: with a public key in `client`, the thief is {control}"
    return Shown(thief == "accepted", evidence)


class CarelessSecret(Secret):
    """Its tag leaves out the kind and the difficulty."""

    def tag(self, header: bytes, client: bytes) -> bytes:
        return super().tag(header[2:], client)


def borrowed_tag(specimen: Specimen) -> Shown:
    """Put the tag of one challenge under a header that differs only in its kind or its price."""
    if specimen.name == "msr":
        wanted = msr.INTERACTIVE, SMALLEST
        lenders = [(msr.INTERACTIVE, prime_id(2058)), (msr.INTERACTIVE | msr.QUOTIENT, SMALLEST)]
    else:
        wanted = minimalt.KIND, prime_id(2058)  # a difficulty that is also a prime's id
        lenders = [(msr.INTERACTIVE, prime_id(2058)), (msr.INTERACTIVE, SMALLEST)]
    lenders.append((minimalt.KIND, 0))  # Its hint hides nothing.

    def passes(server: Server) -> Iterator[bool]:
        for lender in lenders:
            nonce = specimen.random.read(NONCE_SIZE)
            tag = server.issue(*lender, nonce)[HEADER_SIZE:][:TAG_SIZE]
            forged = server.header(*wanted, nonce) + tag
            if specimen.name == "msr":
                forged = msr.solve(forged, SID, b"", PRIMES, unwatched, server.stages)
            yield server.accepts(forged)

    found, planted = sum(passes(Server(specimen))), sum(passes(Server(specimen, CarelessSecret)))
    require(planted == len(lenders), "a tag that binds neither kind nor price can be borrowed")
    return Shown(
        found > 0,
        f"{found} of {len(lenders)} tags from a challenge of another kind or price pass."
        f" Planted, with a tag that binds neither: {planted}",
    )


def hint_helps_guesser(specimen: Specimen) -> Shown:
    """With the hint, a guess that costs no hash passes once in 2^w."""
    needs(specimen.name == "minimalt", "hint")
    server, w = Server(specimen), GUESSED_BITS
    server.tries(w)  # A server that refused everything would seem to have no weakness.
    hinted = blind = unlike_hash = 0
    for _ in range(GUESSES):
        puzzle, noise = server.issue(minimalt.KIND, w), specimen.random.read(TAG_SIZE)
        hinted_header, target, c = puzzle[:-TAG_SIZE], puzzle[-TAG_SIZE:], noise[0] % 2**w
        passed = server.accepts(minimalt.candidate(hinted_header, c))
        hinted += passed
        unlike_hash += passed != (minimalt.target_of(SID + hinted_header, c) == target)
        blind += server.accepts(puzzle[:HEADER_SIZE] + noise)
    require(blind == 0, "no blind guess passes")
    expected = GUESSES / 2**w
    return Shown(
        hinted > expected - 4 * sqrt(expected),
        f"at w = {w}, {hinted} of {GUESSES} guesses pass with no hashing, where 2^-w gives"
        f" {expected:g}; for {GUESSES - unlike_hash}, one hash gives the server's verdict."
        f" Control, with no hint: {blind}",
    )


def roots_multiply(specimen: Specimen) -> Shown:
    """The product of two answers is the answer for the product of their digests."""
    needs(specimen.name == "msr", "root")
    server, prime = Server(specimen), PRIMES[SMALLEST]
    challenges = [server.issue(msr.INTERACTIVE, SMALLEST) for _ in range(65)]
    known = [(digest_of(c, server.stages), inspect(server.solved(c)).root or 0) for c in challenges]

    def fitting(combine: Callable[[int, int], int]) -> int:
        p = prime.p
        combined = [(combine(d, e) % p, combine(x, y)) for (d, x), (e, y) in pairwise(known)]
        return sum(
            server.stages.square(x % p, p, None) in (d, prime.g * d % p) for d, x in combined
        )

    products, sums, pairs = fitting(int.__mul__), fitting(int.__add__), len(known) - 1
    require(sums == 0, "roots do not add")
    return Shown(
        products == pairs,
        f"{products} of {pairs} products of two answers are roots for the product of their digests."
        f" Control, with sums: {sums}",
    )


class NarrowDigests(DelegatingBackend):
    """Keeps only the last bytes of each digest."""

    def expand(self, seed: bytes, size: int) -> bytes:
        return super().expand(seed, size)[-NARROW_SIZE:].rjust(size, b"\0")


def forgeries(server: Server) -> int:
    """Return how many new challenges are answered by multiplying the roots of small primes."""
    prime = PRIMES[SMALLEST]
    roots = {n: msr.root(n, prime, unwatched, server.stages) for n in SMALL_PRIMES}
    accepted = 0
    for _ in range(FORGERIES):
        challenge, factors = server.issue(msr.INTERACTIVE, SMALLEST), []
        rest = digest_of(challenge, server.stages)
        for n, root in roots.items():
            while rest and rest % n == 0:
                rest //= n
                factors.append(root)
        accepted += server.accepts(answered(challenge, prod(factors)))
    return accepted


def forgery_from_known_roots(specimen: Specimen) -> Shown:
    """As roots multiply, a digest that is a product of small primes needs no power."""
    needs(specimen.name == "msr", "root")
    server, narrow = Server(specimen), Server(specimen)
    narrow.stages = NarrowDigests(specimen.backend)
    found, planted = forgeries(server), forgeries(narrow)
    require(planted > 0, "a narrow digest can be answered from known roots")
    return Shown(
        found > 0,
        f"the roots of {len(SMALL_PRIMES)} small primes answer {found} of {FORGERIES} new"
        f" challenges at {PRIMES[SMALLEST].bits} bits."
        f" Planted, with d cut to {8 * NARROW_SIZE} bits: {planted}",
    )
