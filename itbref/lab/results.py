"""What one probe found."""

from dataclasses import dataclass, field
from typing import Any

# The chance that a run flags anything in an ideal cipher. Two runs differ with at most twice that.
LEVEL = 4e-6


@dataclass(frozen=True)
class Measurement:
    """The rate of one kind of event, at whichever of several places it is furthest from chance."""

    what: str  # the event
    where: str  # that place, if there are several
    places: int
    samples: int  # at each place
    statistic: float  # the share of them in which the event happened
    expected: float  # that share for an ideal cipher, or a bound on it
    p_value: float  # allowing for the number of places
    corrected_p_value: float  # allowing also for every other measurement of a whole run
    smallest_effect: float | None  # the rise in the rate that is flagged 99 times in 100, if any is
    rates: Any = field(repr=False, compare=False)  # a NumPy array: the rate at every place
    axes: tuple[str, ...] = field(repr=False, compare=False)  # what its indices count

    @property
    def flagged(self) -> bool:
        """Whether chance does not explain it."""
        return self.corrected_p_value <= LEVEL


@dataclass(frozen=True)
class ProbeResult:
    """One probe's measurements and, if it could not make them all, the reason."""

    measurements: list[Measurement]
    reason: str | None = None

    @property
    def verdict(self) -> str:
        """`flagged`, `not examined` or `nothing found`."""
        if any(each.flagged for each in self.measurements):
            return "flagged"
        return "not examined" if self.reason else "nothing found"

    @property
    def blind(self) -> list[Measurement]:
        """The measurements whose samples were too few to show any effect."""
        return [each for each in self.measurements if each.smallest_effect is None]

    @property
    def leading(self) -> list[Measurement]:
        """The flagged measurements, the surest first; or else the first that could have been."""
        found = [each for each in self.measurements if each.flagged]
        able = [each for each in self.measurements if each.smallest_effect is not None]
        return sorted(found, key=lambda each: each.corrected_p_value) or able[:1]
