"""The time that `import itbref` takes."""

from .. import children
from ..results import Case
from ..run import Run

SCRIPT = "from time import perf_counter as now; start = now(); import itbref; print(now() - start)"


def import_time() -> float:
    """Return the seconds, in a new interpreter."""
    with children.python("-c", SCRIPT, backend="auto") as child:
        return children.answer(child)[0]


def measure(run: Run) -> None:
    """Time the import."""
    run.take_turns([run.time_step(Case("import"), import_time)], run.effort.short_runs)
