"""Running properties under Hypothesis, for a number of examples or for a time."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from math import inf
from time import monotonic
from typing import Any, TypeAlias
from unittest import mock

import hypothesis
from hypothesis import HealthCheck, Phase, Verbosity
from hypothesis import strategies as st
from hypothesis.internal.cache import LRUCache
from hypothesis.internal.conjecture import providers
from hypothesis.internal.constants_ast import Constants

from .._harness.port import PortError
from .._vectors.questions import Unexamined
from .properties import Disagreement, Property

DEFAULT_EXAMPLES = 20
SHRINKING_SECONDS = 30  # at most

PATIENCE = 3  # examples that a port does not support, if it has supported none

# A timed run goes round all the properties with few examples, and then with more.
FIRST_ROUND, LONGEST_ROUND = 5, 200

# Takes what `run_property` takes.
Runner: TypeAlias = Callable[[Property, Any, int, int, float], int]


class Stop(BaseException):
    """Ends a Hypothesis run at once, which an ordinary exception does not."""


@contextmanager
def no_local_constants() -> Iterator[None]:
    """Keep Hypothesis from drawing the constants in modules outside site-packages.

    A seed would then mean one thing in a clone and another in an installed copy, and a cache of
    them would be written to the current folder. Hypothesis has no setting for this.
    """
    stand_ins: dict[str, Any] = {
        "_get_local_constants": Constants,
        "CONSTANTS_CACHE": LRUCache(999),
    }
    with mock.patch.multiple(providers, create=True, **stand_ins):
        yield


def run_property(
    each: Property, subject: Any, examples: int, seed: int, deadline: float = inf
) -> int:
    """Return how many examples held, or raise the smallest Disagreement that was found."""
    held = unsupported = 0
    failures: list[Disagreement] = []

    @hypothesis.seed(f"{seed} {each.name}")
    @hypothesis.settings(
        max_examples=each.examples(examples),
        deadline=None,
        database=None,
        phases={Phase.generate, Phase.shrink} & {*hypothesis.settings().phases},
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )
    @hypothesis.given(st.data())
    def test(data: st.DataObject) -> None:
        nonlocal held, unsupported, deadline
        try:
            each.check(data.draw, subject)
            held += 1
        except Unexamined:
            unsupported += 1
        except Disagreement as failure:
            if not failures:
                deadline = monotonic() + SHRINKING_SECONDS
            failures.append(failure)
            if monotonic() > deadline or isinstance(failure.__cause__, PortError):
                raise Stop from None
            raise
        if monotonic() > deadline or (unsupported >= PATIENCE and not held and not failures):
            raise Stop

    try:
        with no_local_constants():
            test()
    except Stop:
        pass
    except Exception:  # After a failure, Hypothesis may take a stop for flakiness.
        if not failures:
            raise
    if failures:
        raise min(failures, key=size)
    return held


def size(failure: Disagreement) -> tuple[bool, int]:
    """Order failures by their files. A port's wrong answer tells more than its silence."""
    return isinstance(failure.__cause__, PortError), len(json.dumps(failure.vector))


def rounds(examples: int | None, seconds: float | None) -> Iterator[int]:
    """Yield the number of examples of each round."""
    if examples is not None or seconds is None:
        yield DEFAULT_EXAMPLES if examples is None else examples
    else:
        yield from (min(FIRST_ROUND << i, LONGEST_ROUND) for i in count())


def run(
    properties: Sequence[Property],
    subject: Any,
    examples: int | None,
    seconds: float | None,
    seed: int,
    after_each: Callable[[Property], object] = lambda _: None,
    run_one: Runner = run_property,
) -> dict[str, int]:
    """Return how many examples of each property held. Stops at the first that fails."""
    deadline = inf if seconds is None else monotonic() + seconds
    held = Counter[str]()
    for number, asked in enumerate(rounds(examples, seconds)):
        for each in properties:
            if monotonic() > deadline:
                return dict(+held)
            held[each.name] += run_one(each, subject, asked, seed + (number << 32), deadline)
            after_each(each)
        if number and not held.total():  # More rounds would examine nothing either.
            break
    return dict(+held)
