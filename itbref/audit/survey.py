"""One run of the audit: which demonstrations it takes, and all that they found."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

from .._keyfile.blob import Blob
from .._keyfile.profiles import DEFAULTS
from ..key import Key
from ..reference.revisions import REVISIONS
from ..reference.stages import Backend
from . import catalogue
from .catalogue import WIRE, Finding, Result
from .configured import Configured
from .coverage import Row, coverage, forms
from .subject import Subject


class Scope(NamedTuple):
    """What is audited: everything, some revisions, or the configuration of one key."""

    revisions: Sequence[str] = ()
    blob: Blob | None = None

    @property
    def wires(self) -> list[str]:
        """The revisions that are examined."""
        chosen = [self.blob.session.core.revision.name] if self.blob else self.revisions
        return [name for name in REVISIONS if name in (chosen or REVISIONS)]

    @property
    def settings(self) -> dict[str, Any] | None:
        """The configuration, as the arguments of `Key.generate`. No secret is among them."""
        if not self.blob:
            return None
        key = Key(self.blob)
        primitive = key.primitives if len(set(key.primitives)) > 1 else key.primitives[0]
        return {name: primitive if name == "primitive" else getattr(key, name) for name in DEFAULTS}

    @property
    def interlocks(self) -> dict[int, list[str]]:
        """The revisions that are examined with each size of the interlock."""
        users: dict[int, list[str]] = {}
        for name in self.wires:
            own = self.blob and [self.blob.session.core.interlock_bits]
            for bits in own or REVISIONS[name].interlocks:
                users.setdefault(bits, []).append(name)
        return dict(sorted(users.items()))

    def columns(self, finding: Finding) -> list[str]:
        """Return what a finding is run on. Nothing in a key's settings is about another topic."""
        if self.blob:
            return self.wires if finding.topic is WIRE else []
        return [name for name in finding.topic.columns if name in (self.revisions or [name])]

    def subject(self, revision: str, backend: Backend) -> Subject:
        """Return a new subject for one of the wires."""
        if self.blob:
            return Configured(self.blob, backend)
        return Subject(REVISIONS[revision], backend)

    def run(self, finding: Finding, backend: Backend) -> dict[str, Result]:
        """Return a finding's row."""
        specimen = self.subject if finding.topic is WIRE else finding.topic.specimen
        return {column: finding.run(specimen(column, backend)) for column in self.columns(finding)}

    def behind(self, finding: Finding, result: Result) -> list[str]:
        """Return the configuration's outer layers that stand in front of a weakness."""
        if not self.blob or result.verdict != "present":
            return []
        return [layer for layer in finding.behind if getattr(self.blob.session, layer)]


class Map(NamedTuple):
    """What the MAC covers in one form of one revision's wire."""

    revision: str
    form: str
    rows: list[Row]


class Survey(NamedTuple):
    """The results by the name of the finding, and then of the column; and the maps, if any."""

    scope: Scope
    results: dict[str, dict[str, Result]]
    maps: list[Map]

    @property
    def not_examined(self) -> list[str]:
        """The findings that were not run."""
        return [name for name in catalogue.FINDINGS if name not in self.results]


def survey(
    scope: Scope,
    names: Sequence[str],
    sample: int | None,
    backend: Backend,
    progress: Callable[..., Iterable[Any]],
) -> Survey:
    """Run the named demonstrations. With no name, run all in the scope, and make the maps too."""
    findings = catalogue.FINDINGS
    chosen = names or [name for name in findings if scope.columns(findings[name])]
    results = {name: scope.run(findings[name], backend) for name in progress(chosen, "Weaknesses")}
    maps = []
    for revision in [] if names else scope.wires:
        for form in forms(REVISIONS[revision]):
            counted = partial(progress, label=f"{revision}: a {form}")
            rows = coverage(scope.subject(revision, backend), form, sample, counted)
            maps.append(Map(revision, form, rows))
    return Survey(scope, results, maps)
