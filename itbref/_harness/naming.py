"""Choosing checks by their names, which have the form group/case."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase


def group_of(name: str) -> str:
    """Return the first part of a name."""
    return name.partition("/")[0]


def named(names: Iterable[str], patterns: Sequence[str]) -> list[str]:
    """Return those that a pattern fits, or all. Raises ValueError for a pattern that fits none."""
    names = [*dict.fromkeys(names)]

    def fits(name: str, pattern: str) -> bool:
        return any(fnmatchcase(each, pattern.lower()) for each in (name, group_of(name)))

    for pattern in patterns:
        if not any(fits(name, pattern) for name in names):
            groups = ", ".join(dict.fromkeys(map(group_of, names)))
            raise ValueError(f"no property is named {pattern!r}; the groups are {groups}")
    return [name for name in names if not patterns or any(fits(name, p) for p in patterns)]
