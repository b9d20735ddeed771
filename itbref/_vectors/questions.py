"""Putting a vector's case to a port: some fields are left out, and the port must supply them."""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import Any, NamedTuple

from .._harness.pace import ALLOWED
from .._harness.port import Port, PortError, Silence
from .._harness.running import seal
from .._harness.values import HEX_BYTES, Mismatch, expect_written, shorten, written
from ..errors import DecryptionError
from ..reference.chainhash import INPUT_LENGTHS
from ..reference.randomness import SeededRandom
from ..reference.revisions import Revision
from ..reference.stages import Backend
from . import check_stages, check_wires
from .cases import NUMBERS, WIRE_SCHEMAS, Case, Topic, key_fields, read_key, unhex
from .requirements import APART, requirement_of
from .wire_cases import form_fields

# For each kind of case, the fields that each of its questions asks for.
ASKS: dict[str, list[tuple[str, ...]]] = {
    # By schema, where it has one kind.
    "itb-hash/1": [("output",)],
    "itb-chainhash/1": [("words",)],
    "itb-mac/1": [("tag",)],
    "itb-derived/1": [("seeds", "mac_key", "pm", "wm")],
    # By list.
    "chains": [("words",)],
    "masks": [("masks",)],
    "interlock": [("lanes",), ("frame",)],
    "cobs": [("encoded",), ("lane",)],
    "sizes": [("side", "region_pixels")],
    "pixels": [("container",), ("payloads",)],
    "paths": [("blocks", "lane_paths", "region_paths")],
    "chords": [("cuts", "x")],
    "tags": [("record_tag",)],
    # By the outer layers' `kind`, or the puzzles' `op`.
    "kdf": [("output",)],
    "keystream": [("output",)],
    "wrapper": [("wire",)],
    "parallax": [("wire",)],
    "parallax-decode": [("plaintext",)],
    "session": [("plaintext",)],
    "minimalt/1 issue": [("puzzle",)],
    "msr/1 issue": [("challenge",)],
    "solve": [("solution",)],
    "mint": [("solution",)],
    "verify": [("result", "reason"), ("result", "replay_id")],
    "secret": [("secret",)],
    "beacon": [("beacon", "fingerprint")],
}

# The kinds that protocol 1 does not have, or has only for vector files.
NEWER = {"chains", "permutations", "paths", "chords", "tags", "outer", "session"}
NEWER |= {"secret", "beacon", "itb-derived/1"}

# No question holds these: they describe a case, or give its answer away.
WITHHELD = {"id", "note", "requirement", "slow", "result", "error", "reason", "refused", "lenient"}
WITHHELD |= {"trace", "wire_length", "upstream_digest", "fold", "tries", "digest", "residue"}
WITHHELD |= {"es", "pi", "rho", "lengths", "refusal"}

# In bytes of wire.
LONG = 2**15  # A port of protocol 1 may not be able to read a longer line.
LARGE = 2**17  # A larger case is put only to a port that is quick enough for it.

UNANSWERED = "it is a question of protocol 2, which the port did not answer"


class Status(StrEnum):
    """What became of a case, or of a requirement."""

    PASSED = "passed"
    FAILED = "failed"
    NOT_EXAMINED = "not examined"
    APART = "apart"  # It tests no requirement.


class Outcome(NamedTuple):
    """A status, and the reason for any other than PASSED."""

    status: Status
    detail: str = ""


PASSED = Outcome(Status.PASSED)


class Unexamined(Exception):
    """A port has given neither a right answer nor a wrong one."""


class Question(NamedTuple):
    """A case of which the port must supply `fields`, or that it must refuse."""

    topic: Topic
    case: Case
    fields: tuple[str, ...]
    refused: bool = False
    newer: bool = False  # than protocol 1
    size: int = 0  # of the work, if it is to count towards the port's pace

    def line(self) -> Case:
        """Return what the port reads."""
        case, opens = self.case, "result" in self.fields
        hidden = WITHHELD | {*self.fields} | ({"plaintext", "random_seed"} if opens else set())
        given = {field: value for field, value in case.items() if field not in hidden}
        if case.get("kind") == "keystream":
            given["length"] = 1 if self.refused else len(unhex(case, "output"))
        return self.topic.heading() | {"list": self.topic.name, "ask": [*self.fields]} | given


def questions(topic: Topic, case: Case, backend: Backend) -> Iterator[Question]:
    """Yield a case's questions. `backend` makes the wire that a `digests` entry describes."""
    if topic.revision and topic.schema in WIRE_SCHEMAS.values() and topic.name != "outer":
        if topic.name == "digests":
            asked = wire_questions(topic, spelt_out(case, topic.revision, backend))
            yield from (each._replace(newer=True) for each in asked)
        elif topic.name == "cases":
            yield from wire_questions(topic, case)
    elif topic.name == "steps":
        for each in check_stages.both_sides_of_steps(case):
            yield from questions(topic._replace(name="sizes"), each, backend)
    elif case.get("lane", "") is not None:
        kind = str(case.get("op") or case.get("kind") or topic.name)
        refused = bool(case.get("refused") or case.get("refusal"))
        refused |= case.get("result") == "invalid" and kind != "verify"
        is_call = topic.schema == "itb-hash/1"
        odd_data = is_call and len(case.get("data", "")) // 2 not in INPUT_LENGTHS
        newer = refused or odd_data or bool({kind, topic.name, topic.schema} & NEWER)
        for fields in (
            ASKS.get(f"{topic.schema} {kind}") or ASKS.get(kind) or ASKS.get(topic.schema, [])
        ):
            if refused or all(field in case for field in fields):
                yield Question(topic, case, fields, refused, newer)


def spelt_out(entry: Case, revision: Revision, backend: Backend) -> Case:
    """Return a case with the key and the plaintext of a `digests` entry."""
    key, plaintext, _ = check_wires.described(entry, revision)
    seed, chunk_size = unhex(entry, "seed") + b"wire", check_wires.chunk_size(entry, revision)
    case = key_fields(key) | form_fields(chunk_size)
    wire = seal(backend, key, plaintext, SeededRandom(seed), chunk_size)
    return case | dict(written({"plaintext": plaintext, "random_seed": seed, "wire": wire}))


def wire_questions(topic: Topic, case: Case) -> Iterator[Question]:
    """Yield the questions about a whole wire."""
    topic, size = topic._replace(name="cases"), len(case["wire"]) // 2
    if case.get("error") in check_wires.KEY_ERRORS:  # A receiver has no use for some parameters.
        sealing = case | {"plaintext": "00", "random_seed": "00"}
        yield Question(topic, sealing, ("wire",), refused=True, newer=True)
    elif case.get("result") == "invalid":
        yield Question(topic, case, ("result",), newer=case.get("error") != "mac" or size > LARGE)
    else:
        opening = case | {"result": "valid"}
        if "random_seed" in case:
            yield Question(topic, case, ("wire",), newer=size > LARGE, size=size)
        yield Question(topic, opening, ("result", "plaintext"), newer=size > LARGE, size=size)


def examine(port: Port, topic: Topic, case: Case, backend: Backend) -> Outcome:
    """Put a case's questions. Raises Mismatch for a wrong answer, and PortError for none."""
    asked = questions(topic, case, backend)
    if requirement_of(topic, case) in APART or only_ours(topic, case, backend):
        return observe(port, next(asked, None))
    return put(port, asked)


def put(port: Port, asked: Iterable[Question]) -> Outcome:
    """Put every question, even after one that is not answered. Raises as `examine` does."""
    outcomes = []
    for question in asked:
        try:
            judge(question, ask(port, question), port.protocol)
            outcomes.append(PASSED)
        except Unexamined as why:
            outcomes.insert(0, Outcome(Status.NOT_EXAMINED, str(why)))
    return [*outcomes, Outcome(Status.NOT_EXAMINED, "no question holds such a case")][0]


def only_ours(topic: Topic, case: Case, backend: Backend) -> bool:
    """Return whether a case calls a wire invalid that the specification's receiver opens."""
    if not topic.revision or case.get("result") != "invalid" or "wire" not in case:
        return False
    if case.get("error") == "mac":
        return False
    try:
        key = read_key(case, topic.revision)
        check_wires.open_case(case, backend, key, unhex(case, "wire"), strict=False)
    except (DecryptionError, ValueError):
        return False
    return True


def observe(port: Port, question: Question | None) -> Outcome:
    """Say what a port does with a case that it may accept or refuse."""
    try:
        answer = ask(port, question._replace(newer=True), lenient=True) if question else {}
    except Unexamined:
        answer = {}
    if answer.get("result") == "invalid":
        return Outcome(Status.APART, "refused")
    accepted = answer.get("result") == "valid" or answer.get("wire")
    return Outcome(Status.APART, "accepted" if accepted else "not answered")


def ask(port: Port, question: Question, lenient: bool = False) -> Case:
    """Return the answer. A port of protocol 1 may end or fall silent at a newer question."""
    case = question.case
    work = case.get("primitive") or case.get("op") or case.get("kind"), question.fields
    kinds = (case.get(field) for field in ("op", "reason", "error"))
    form = question.topic, *kinds, question.fields, question.size > LONG
    if question.size > LARGE and (why := port.pace.objection(work, question.size)):
        raise Unexamined(why)
    if question.newer and form in port.unanswered:
        raise Unexamined(UNANSWERED)
    try:
        with port.pace.timing(work, question.size):
            answer = port.ask(question.line(), ALLOWED if question.size > LARGE else 1)
    except PortError as error:
        # No correct port ends at a short and valid wire, but a slow one may run out of time.
        silent, ordinary = isinstance(error, Silence), 0 < question.size <= LONG
        if not lenient and (port.protocol > 1 or not question.newer or (ordinary and not silent)):
            raise
        # A port that ends at one refusal may still answer the next, and wrongly.
        if silent or not (lenient or question.refused or question.fields == ("result",)):
            port.unanswered.add(form)
        raise Unexamined(UNANSWERED) from None
    if why := answer.get("unsupported"):
        raise Unexamined("unsupported" + (f": {shorten(why, 100)}" if isinstance(why, str) else ""))
    return answer


def judge(question: Question, answer: Case, protocol: int) -> None:
    """Raise Mismatch unless the answer is right, or Unexamined if protocol 1 excuses it."""
    case, fields = question.case, question.fields
    if question.refused:
        for field in fields:
            if isinstance(given := answer.get(field), str) and given and HEX_BYTES.fullmatch(given):
                why = case.get("reason") or case.get("error") or "refused"
                raise Mismatch(f"{field} is {shorten(given, 32)}, where the case has none ({why})")
        case = case | {"result": "invalid"}
        fields = ("result", "reason") if "reason" in case else ("result",)
        if protocol < 2 and any(answer.get(field) != case[field] for field in fields):
            raise Unexamined("protocol 1 has no way to give this refusal")
    elif answer.get("result") == "invalid" and case.get("result") != "invalid":
        why = f" ({shorten(str(answer['reason']), 70)})" if "reason" in answer else ""
        if protocol > 1 or not question.newer or question.size:
            raise Mismatch(f'result differs: "invalid"{why}, where the case has "valid"')

    # A port that sends its trace along learns at which stage its wire went wrong.
    if fields == ("wire",) and isinstance(theirs := answer.get("trace"), dict):
        for field, value in case.get("trace", {}).items():
            expect_written(f"trace.{field}", theirs.get(field, value), value)
    for field in fields:
        if field not in answer:
            if question.newer and protocol < 2:
                raise Unexamined(UNANSWERED)
            raise Mismatch(f"the answer has no {field}")
        expect_written(field, *(plain(field, each[field]) for each in (answer, case)))


def plain(field: str, value: Any) -> Any:
    """Return a list of numbers in one spelling, and any other value as it is."""
    if field in NUMBERS and isinstance(value, list):
        return [f"0x{n.lower().lstrip('0')}" if isinstance(n, str) else n for n in value]
    return value
