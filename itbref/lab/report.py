"""What the probes found, as data, as text and as JSON."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, fields
from importlib.util import find_spec
from textwrap import fill
from typing import Any

from .._text import aligned, escaped
from ..errors import Error
from .results import LEVEL, Measurement, ProbeResult

SCHEMA = "itbref-probes/1"
SHOWN = 3  # of a probe's flagged measurements, in the text


@dataclass(frozen=True)
class Report:
    """The result of each probe that was asked for, by its name. `str` gives it as text."""

    settings: dict[str, Any]  # the cipher's, with no secret
    budget: float
    seed: bytes
    probes: dict[str, ProbeResult]
    left_out: list[str]  # the probes that were not asked for

    @property
    def flagged(self) -> list[str]:
        """The names of the probes that found something."""
        return [name for name, result in self.probes.items() if result.verdict == "flagged"]

    @property
    def not_examined(self) -> list[str]:
        """The names of the probes that could not be run on this cipher."""
        return [name for name, result in self.probes.items() if result.verdict == "not examined"]

    def to_json(self) -> str:
        """Return every measurement, without its array of rates."""
        plain = [each.name for each in fields(Measurement) if each.compare] + ["flagged"]
        probes = {
            name: {
                "verdict": result.verdict,
                "reason": result.reason,
                "measurements": [{f: getattr(m, f) for f in plain} for m in result.measurements],
            }
            for name, result in self.probes.items()
        }
        run = {"settings": self.settings, "budget": self.budget, "seed": self.seed.hex()}
        names = {name: getattr(self, name) for name in ("flagged", "not_examined", "left_out")}
        document = {"schema": SCHEMA, **run, "level": LEVEL, **names, "probes": probes}
        return json.dumps(document, indent=1, allow_nan=False) + "\n"

    def plots(self) -> dict[str, bytes]:
        """Return each plot as a PNG, by the name of its file. Raises Error without matplotlib."""
        if not find_spec("matplotlib"):
            raise Error("the plots need matplotlib: pip install 'itbref[probe]'")
        from .probes import plots

        return plots.draw(self.probes)

    def __str__(self) -> str:
        return "\n".join(self._lines())

    def _lines(self) -> Iterator[str]:
        settings = ", ".join(f"{name} {value}" for name, value in self.settings.items())
        yield paragraph(f"Probed with budget {self.budget:g}: {settings}.")
        yield ""
        rows = [["Probe", "Verdict", "Rate", "Ideal", "Samples", "p", "Corrected", "Sees"]]
        for name, result in self.probes.items():
            rows.append([name, result.verdict, *figures(result)])
        yield from aligned(rows, labels=2)
        yield ""
        for name, result in self.probes.items():
            yield from details(name, result)
        yield ""
        yield paragraph(
            "Each row has the figures of its probe's first line above. 'Sees' is the smallest rise"
            f" in that rate that would be flagged. A corrected p of {LEVEL:g} or less is flagged."
            " Finding nothing is no evidence of security."
        )
        yield ""
        for title, names in ("Left out", self.left_out), ("Not examined", self.not_examined):
            if names:
                yield paragraph(f"{title}: {', '.join(names)}")
        yield paragraph(f"Flagged: {', '.join(self.flagged) or 'nothing'}")


def paragraph(text: str) -> str:
    """Return text, some of which is the user's, in lines."""
    return fill(escaped(text), 100, subsequent_indent="    ", break_on_hyphens=False)


def figures(result: ProbeResult) -> list[str]:
    """Return the numbers in a probe's row."""
    if result.verdict == "not examined":
        return ["-"] * 6
    m = result.leading[0]
    p_values = [f"{p:.2g}" if p > 1e-300 else "<1e-300" for p in (m.p_value, m.corrected_p_value)]
    effect = "-" if m.smallest_effect is None else f"+{m.smallest_effect:.2g}"
    return [f"{m.statistic:.4g}", f"{m.expected:.4g}", f"{m.samples:,}", *p_values, effect]


def details(name: str, result: ProbeResult) -> Iterator[str]:
    """Yield what a probe's row is about, and what else it found."""
    found = [] if result.verdict == "not examined" else result.leading
    for m in found[:SHOWN]:
        rate = f"{m.statistic:.4g} and not {m.expected:.4g}" + (m.where and f", at {m.where}")
        yield paragraph(f"{name}: {m.what}" + (f": {rate}" if m.flagged else ""))
    if len(found) > SHOWN:
        yield f"{name}: and {len(found) - SHOWN} more"
    if found and result.blind:
        share = f"{len(result.blind)} of its {len(result.measurements)} measurements"
        yield f"{name}: {share} had too few samples to see anything"
    if result.reason:
        yield paragraph(f"{name}: not examined{' in full' if found else ''}: {result.reason}")
