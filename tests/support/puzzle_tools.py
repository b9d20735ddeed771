"""What the tests of the gate, its stores and the solver share."""

import multiprocessing

from itbref import PuzzleError, puzzles
from itbref.puzzles.recording import Spent

SERVICE = b"example.org"
CLIENT = b"192.0.2.1"
MASTER = bytes(range(32))
START = 1_800_000_000  # the first second of an epoch


class Clock:
    def __init__(self, now=START):
        self.now = now

    def __call__(self):
        return self.now


def reason(call, *arguments, **keywords):
    """Return the reason of the PuzzleError that a call raises, or None."""
    try:
        call(*arguments, **keywords)
    except PuzzleError as error:
        return error.reason
    return None


def forgetting(gate):
    """Return the gate with no memory of spent ids, so that its store is what answers."""
    gate._recorder._spent = Spent()
    return gate


def solved(gate, **choice):
    """Return a solution that costs next to nothing."""
    return puzzles.solve(gate.issue(CLIENT, **choice or {"difficulty": 4}), SERVICE)


def minted(gate, clock, bits=130, request=b"", **keywords):
    return puzzles.mint(SERVICE, request, gate.beacon(), bits, clock=clock, **keywords)


def in_children(work, count):
    """Return what `work` returns in each of several forked processes."""
    context = multiprocessing.get_context("fork")
    results = context.Queue()
    children = [context.Process(target=lambda: results.put(work())) for _ in range(count)]
    for child in children:
        child.start()
    answers = [results.get(timeout=120) for _ in children]
    for child in children:
        child.join()
    return answers
