"""The door to the probes, which alone in the lab need NumPy and SciPy (docs/probes.md)."""

from collections.abc import Callable, Iterable
from importlib.util import find_spec

from ..errors import Error
from .cipher import Cipher
from .report import Report

LEAST_BUDGET, MOST_BUDGET = 1 / 128, 4096


def probe(
    cipher: Cipher,
    *,
    budget: float | None = None,
    seed: bytes | int = b"\0",
    only: Iterable[str] | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> Report:
    """Look for statistical weaknesses in a cipher's hash, stages and wire.

    The samples grow in proportion to `budget`. By default that is 1, or less for a cipher so slow
    that 1 would take over half a minute. They are drawn from `seed`. `only` names the probes to
    run, and `progress(done, total)` is called after each step.

    Raises TypeError or ValueError for a wrong argument, and Error without NumPy or SciPy.
    """
    if not isinstance(cipher, Cipher):
        raise TypeError("cipher must be an itbref.lab.Cipher")
    seed, names = checked(budget, seed, only)
    from .probes import run
    from .probes.subject import Subject

    subject = Subject(cipher._key, cipher._backend)
    return run.run(subject, names, budget or run.affordable(subject, LEAST_BUDGET), seed, progress)


def checked(
    budget: float | None, seed: bytes | int, only: Iterable[str] | None
) -> tuple[bytes, list[str]]:
    """Check the arguments of `probe`. Return the seed as bytes, and the names of the probes."""
    if isinstance(budget, bool) or not isinstance(budget, int | float | None):
        raise TypeError("budget must be a number or None")
    if budget is not None and not LEAST_BUDGET <= budget <= MOST_BUDGET:
        raise ValueError(f"budget must be from {LEAST_BUDGET} to {MOST_BUDGET}")
    if not isinstance(seed, bytes | int):
        raise TypeError("seed must be bytes or an int")
    if isinstance(seed, int):
        if seed < 0:
            raise ValueError("seed must not be negative")
        seed = seed.to_bytes((seed.bit_length() + 7) // 8 or 1)
    if not (find_spec("numpy") and find_spec("scipy")):
        raise Error("the probes need NumPy and SciPy: pip install 'itbref[probe]'")
    from .probes.run import PROBES

    names = list(PROBES if only is None else [only] if isinstance(only, str) else only)
    if not names or any(name not in PROBES for name in names):
        raise ValueError(f"only must name one or more of {', '.join(PROBES)}")
    return seed, [name for name in PROBES if name in names]
