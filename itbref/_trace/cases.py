"""A port's file: a trace, a list of traces, a case of a vector file, or a whole vector file."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .._fields import repeated
from .._files import parse_json
from .._harness.running import Job
from .._harness.values import Mismatch
from .._vectors import shapes
from .._vectors.cases import SETTINGS, Case, read_key, unhex
from .._vectors.check_wires import chunk_size, randomness_of
from ..errors import KeyFileError
from ..key import Key, insides
from ..reference.revisions import REVISIONS
from ..reference.session import Session
from .compare import TraceFileError, check_fields, holds_values, shown

CASE_LISTS = ("cases", "encrypt_only", "outer")
CASE_FIELDS = {*shapes.DESCRIPTION, *shapes.wire({}), *shapes.wire({"random_bytes": ""})}
CASE_FIELDS |= {"revision", "kind", "blob", "error"}

MAX_JSON = 2**24  # bytes


def parse(content: bytes, case_id: str | None) -> Any:
    """Return the file's value or, from a vector file, the chosen case with what it is of."""
    try:
        document = parse_json(content, MAX_JSON, repeated)
    except (ValueError, KeyFileError) as error:
        raise TraceFileError(str(error)) from None
    if not (isinstance(document, dict) and "schema" in document and "op" not in document):
        if case_id is not None and not (is_case(document) and document.get("id") == case_id):
            raise TraceFileError(f"no case has the id {case_id!r}")
        return document

    lists = [document[name] for name in CASE_LISTS if isinstance(document.get(name), list)]
    cases = [case for entries in lists for case in entries if is_case(case)]
    chosen = [case for case in cases if case_id in (None, case.get("id"))]
    if case_id is not None and not chosen and case_id in ids_in(document):
        problem = "is not a whole wire or a puzzle, so only `itbref vectors check` runs it"
        raise TraceFileError(f"the entry {case_id!r} {problem}")
    if len(chosen) != 1:
        some = ", ".join(shown(case.get("id")) for case in cases[:3])
        hint = f"choose one with --id, such as {some}" if cases else "none has a key or a trace"
        named = "" if case_id is None else f" with the id {case_id!r}"
        raise TraceFileError(f"the file has {len(chosen)} cases{named}; {hint}")
    heading = "schema" if "op" in chosen[0] else "revision"  # A puzzle has no revision.
    return {heading: document.get(heading)} | chosen[0]


def ids_in(document: dict[str, Any]) -> list[Any]:
    """Return the id of every entry of a vector file."""
    lists = (entries for entries in document.values() if isinstance(entries, list))
    return [entry.get("id") for entries in lists for entry in entries if isinstance(entry, dict)]


def is_case(value: Any) -> bool:
    """Return whether this is a case, and not a bare trace or the derivation of a key."""
    fields = value.keys() if isinstance(value, dict) else set()
    return bool(fields & {"trace", "seeds", "blob", "op"}) and "masters" not in fields


def has_key(value: Any) -> bool:
    """Return whether this is a case that can be run."""
    return is_case(value) and bool(value.keys() & {"seeds", "blob"})


@contextmanager
def well_formed() -> Iterator[None]:
    """Turn whatever a malformed case causes into a TraceFileError."""
    try:
        yield
    except KeyError as missing:
        raise TraceFileError(f"the case has no field {missing}") from None
    except (
        Mismatch,
        KeyFileError,
        ValueError,
        TypeError,
        AttributeError,
        OverflowError,
    ) as problem:
        raise TraceFileError(f"the case is not well formed: {shown(str(problem))}") from None


def job_of(case: Case, revision_name: str | None, opens: bool) -> Job:
    """Return the case's job: to seal if it gives its randomness, and otherwise to open."""
    if not has_key(case):
        raise TraceFileError("not a case of a vector file: it has no key")
    name = case.get("revision") or revision_name
    if name not in list(REVISIONS):
        raise TraceFileError("the case names no known revision; give one with --revision")
    if revision_name not in (None, name):
        raise TraceFileError(f"the case is for {name}, not for {revision_name}")
    revision = REVISIONS[str(name)]
    with well_formed():
        size: int | None
        if "blob" in case:
            key = Key.from_json(case["blob"], revision.name)
            session, size = insides(key).session, key.chunk_size
        else:
            for field in case.keys() & {"nonce_bits", *SETTINGS}:
                if type(case[field]) is not (bool if field == "desync" else int):
                    raise TypeError(f"{field} is of the wrong type")
            session = Session(read_key(case, revision))
            size = chunk_size(case, revision)
            if case["form"] == "stream" and (type(size) is not int or size < 1):
                raise ValueError("chunk_size must be a positive integer")
        random = (
            None
            if opens or not case.keys() & {"random_bytes", "random_seed"}
            else randomness_of(case)
        )
        return Job(session, size, unhex(case, "wire" if random is None else "plaintext"), random)


def expectations(value: Any, opens: bool) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """Return the trace of each record, and from a case also the output of the whole run."""
    output = {}
    if is_case(value):
        for name in value:
            if name not in CASE_FIELDS:
                raise TraceFileError(f"unknown field {shown(name)!r} in the case")
        if value.get("result") != "invalid":
            end = "plaintext" if opens else "wire"
            output[end] = value.get(end)
        value = value.get("trace", {})
    traces = value if isinstance(value, list) else [value]
    if not all(isinstance(trace, dict) for trace in traces):
        raise TraceFileError("a trace must be a JSON object, or a list of one for each record")
    for trace in traces:
        check_fields(trace)
    if not any(map(holds_values, [*traces, output])):
        raise TraceFileError("the file holds nothing to compare")
    return traces, output
