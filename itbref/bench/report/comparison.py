"""What has changed between two runs, beyond their noise."""

from collections.abc import Iterator

from ..results import YARDSTICK, Figure, Results
from . import cells, overview
from .document import Block, Table

LEAST_CHANGE = 0.05


def noise(old: Figure, new: Figure) -> float | None:
    """Return the share by which a case may differ by chance. One sample cannot tell."""
    if (old.unit, old.size) != (new.unit, new.size) or old.spread is None or new.spread is None:
        return None
    return max(LEAST_CHANGE, old.spread + new.spread)


def has_changed(old: Figure, new: Figure, margin: float) -> bool:
    """Return whether the best and the median have both moved the same way, beyond the margin."""
    ratios = new.best / old.best, new.median / old.median
    return min(ratios) > 1 + margin or max(ratios) < 1 / (1 + margin)


def facts(results: Results) -> dict[str, str]:
    """Return what may explain a change."""
    yardstick = results.figures.get(YARDSTICK)
    speed = cells.quantity(yardstick.best, yardstick.unit) if yardstick else cells.ABSENT
    return overview.facts(results.machine) | {"Yardstick": speed}


def blocks(old: Results, new: Results) -> Iterator[Block]:
    """Yield how the machines differ, and each figure that has changed."""
    before, after = facts(old), facts(new)
    if differing := [
        (name, was, after[name]) for name, was in before.items() if was != after[name]
    ]:
        yield Table(("Item", "Old", "New"), differing, labels=3)

    shared = [(old.figures[case], now) for case, now in new.figures.items() if case in old.figures]
    judged = [(was, now, margin) for was, now in shared if (margin := noise(was, now))]
    rows = [
        (
            str(now.case),
            cells.quantity(was.best, was.unit),
            cells.quantity(now.best, now.unit),
            f"{now.best / was.best - 1:+.0%}",
            f"{margin:.0%}",
            "better" if (now.best > was.best) == now.more_is_better else "WORSE",
        )
        for was, now, margin in judged
        if has_changed(was, now, margin)
    ]
    yield (
        f"Changed beyond noise: {len(rows)} of {len(judged)} figures. Not compared:"
        f" {len(shared) - len(judged)} with one sample or another size of message,"
        f" {len(old.figures) - len(shared)} only in the old run,"
        f" and {len(new.figures) - len(shared)} only in the new."
    )
    if rows:
        yield Table(("Case", "Old best", "New best", "Change", "Noise", "Verdict"), rows)
