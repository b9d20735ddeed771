"""What a property is, and how one fails."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from .._harness.naming import group_of, named


class Property(NamedTuple):
    """A check of one example. It takes Hypothesis's `draw`, and the backends or the port."""

    name: str  # group/case
    check: Callable[..., None]
    share: float = 1  # of the number of examples asked for: less where the reference is slow
    stages: Sequence[str] = ()  # those of a backend that it calls
    subjects: Sequence[str] = ()  # the revisions or the puzzle of a port that it is about

    @property
    def group(self) -> str:
        """The first part of the name."""
        return group_of(self.name)

    def examples(self, asked: int) -> int:
        """Return how many examples it runs. Hypothesis's first is always the simplest one."""
        return max(2, round(self.share * asked))


class Disagreement(AssertionError):
    """A backend or a port does not give the reference's result.

    `subject` names it, `stage` is the first that differs, and `vector` is the content of a vector
    file that holds the case, with the reference's result. `tier` names the tier of the C backend
    that it is or stands on, if there is one.
    """

    def __init__(self, subject: str, stage: str, problem: str, vector: dict[str, Any]) -> None:
        super().__init__(subject, stage, problem, vector)
        self.subject, self.stage, self.problem, self.vector = subject, stage, problem, vector

    @property
    def tier(self) -> str | None:
        """Such as `avx2+vaes`, as the case records it."""
        tier: str | None = self.vector.get("cases", [{}])[0].get("tier")
        return tier

    def __str__(self) -> str:
        where = f" (tier {self.tier})" if self.tier not in (None, self.subject) else ""
        return f"{self.subject} fails at stage {self.stage}: {self.problem}{where}"

    def __repr__(self) -> str:
        return f"<Disagreement: {self}>"


def matching(properties: Iterable[Property], patterns: Sequence[str]) -> list[Property]:
    """Return those that a pattern names, or all. Raises ValueError for one that names none."""
    by_name = {each.name: each for each in properties}
    return [by_name[name] for name in named(by_name, patterns)]
