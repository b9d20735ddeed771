"""From counts to p-values: exact binomial tails, and Bonferroni's correction at every step.

That correction holds however the counts depend on one another.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import betainc, betaincinv

from ..results import LEVEL, Measurement
from .counts import Array, Count

POWER = 0.99  # the chance that the smallest effect is flagged


def tail(hits: Array, trials: Array, chance: Array) -> Array:
    """Return the chance of at least so many hits."""
    k = np.clip(hits, 1, trials)
    return np.where(hits < 1, 1, np.where(hits > trials, 0, betainc(k, trials - k + 1, chance)))


def critical(level: Array, trials: Array, chance: Array) -> Array:
    """Return the fewest hits whose tail is at most `level`. It may exceed the trials."""
    low, high = np.zeros_like(trials), trials + 1
    while (high - low > 1).any():
        middle = (low + high) // 2
        enough = tail(middle, trials, chance) <= level
        low, high = np.where(enough, low, middle), np.where(enough, middle, high)
    return high


def judge(counts: Sequence[Count], probes: int) -> list[Measurement]:
    """Judge the counts of one probe, which has an equal share of the level with the others."""
    hits = [np.asarray(count.hits, np.int64) for count in counts]
    n = np.array([count.trials for count in counts], np.int64)
    chance = np.array([count.chance for count in counts])
    at_most = np.array([count.at_most for count in counts], bool)

    too_many = tail(np.array([each.max() for each in hits]), n, chance)
    too_few = np.where(at_most, 1, tail(n - [each.min() for each in hits], n, 1 - chance))
    tests = np.array([each.size for each in hits]) * np.where(at_most, 1, 2)
    p_values, others = np.minimum(too_many, too_few) * tests, len(counts) * probes

    needed = critical(LEVEL / (tests * others), n, chance)
    effects = betaincinv(needed, np.maximum(n - needed + 1, 1), POWER) - chance

    measurements = []
    for i, (count, each) in enumerate(zip(counts, hits, strict=True)):
        worst = each.argmax() if too_many[i] <= too_few[i] or count.at_most else each.argmin()
        place = np.unravel_index(worst, each.shape)
        names = place if count.names is None else [count.names[worst].tolist()]
        where = ", ".join(f"{axis} {name}" for axis, name in zip(count.axes, names, strict=True))
        rates = each / max(1, count.trials)
        measurement = Measurement(
            what=count.what,
            where=count.example or where,
            places=each.size,
            samples=count.trials,
            statistic=float(rates.flat[worst]),
            expected=float(count.chance),
            p_value=float(min(1, p_values[i])),
            corrected_p_value=float(min(1, p_values[i] * others)),
            smallest_effect=float(effects[i]) if needed[i] <= n[i] else None,
            rates=rates.astype(np.float32),
            axes=count.axes,
        )
        measurements.append(measurement)
    return measurements
