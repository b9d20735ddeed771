"""The cases on which a verdict rests: those of our vector files, and for a port a few more."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from .._harness.port import Port, PortError
from .._harness.values import Mismatch, written
from .._vectors import check_outer, own_folder, survey
from .._vectors.boundaries import MAC, smallest
from .._vectors.cases import WIRE_SCHEMAS, Case, Topic, key_fields, unhex
from .._vectors.files import Result, lists_in, read_document
from .._vectors.questions import (
    PASSED,
    UNANSWERED,
    Outcome,
    Question,
    Status,
    Unexamined,
    ask,
    examine,
    put,
)
from .._vectors.requirements import APART, REQUIREMENTS, requirement_of, set_name, subjects_of
from .._vectors.wire_cases import form_fields, key_for
from ..reference.key import CoreKey
from ..reference.notation import be
from ..reference.puzzles import minimalt
from ..reference.puzzles.common import TAG_SIZE, Header, service_id
from ..reference.randomness import SeededRandom
from ..reference.revisions import FROZEN, REVISIONS, Revision
from ..reference.session import Session
from ..reference.settings import MAX_PLAINTEXT
from ..reference.stages import REFERENCE
from . import inside, large
from .ledger import LEFT_OUT, NOT_REACHED, Ledger
from .randomness import Pool
from .trials import ALL_LAYERS, Maker

STARTS, MESSAGES, RECORDS = 3, 24, 200  # of a port whose randomness is examined


class Item(NamedTuple):
    """One case of the suite. `put` raises Mismatch or PortError if a port fails it."""

    subjects: tuple[str, ...]
    requirement: str
    name: str
    key: object  # by which the ledger knows it
    put: Callable[[Port], Outcome]
    source: tuple[Topic, Case] | None = None  # if a vector file holds it
    file: Path | None = None

    @property
    def set(self) -> str:
        """The name that it shares with the other cases of its requirement."""
        return set_name(self.subjects, self.requirement)

    def examine(self, port: Port, ledger: Ledger) -> Outcome:
        """Put it to a port, and enter the outcome."""
        try:
            outcome = self.put(port)
        except (Mismatch, PortError) as problem:
            outcome = Outcome(Status.FAILED, str(problem))
        ledger.record(self.subjects, self.requirement, self.key, self.name, outcome)
        return outcome


def fingerprint(topic: Topic, case: Any) -> bytes:
    """Return what only the same case has, whatever file it is in."""
    content = json.dumps([topic.heading(), topic.name, case], sort_keys=True)
    return hashlib.sha256(content.encode()).digest()


@cache
def shipped() -> list[Item]:
    """Return the cases of our vector files that test a requirement, or are reported apart."""
    items = []
    for path in survey(folder := own_folder())[0]:
        for found in lists_in(read_document(path)):
            if isinstance(found, Result):
                raise Mismatch(f"{path}: {found.failure}")
            topic, cases = found
            for case in cases:
                if requirement := requirement_of(topic, case):
                    name = f"{path.relative_to(folder).as_posix()} {case['id']}"
                    asking = partial(put_case, topic, case)
                    known = subjects_of(topic), requirement, name, fingerprint(topic, case)
                    items.append(Item(*known, asking, (topic, case), path))
    return items


def put_case(topic: Topic, case: Case, port: Port) -> Outcome:
    """Put a case to a port. A checked backend makes the wire of a `digests` entry."""
    backend = large.checked_backend(topic.revision or FROZEN)
    if backend is REFERENCE and case.get("slow"):
        return Outcome(Status.NOT_EXAMINED, large.NO_C)
    return examine(port, topic, case, backend)


def made_when_asked() -> Iterator[Item]:
    """Yield the cases that no vector file can hold: a port's own randomness, and large wires."""

    def item(subject: str, requirement: str, name: str, put: Callable[[Port], Outcome]) -> Item:
        return Item((subject,), requirement, name, (subject, name), put)

    for name, revision in REVISIONS.items():
        topic = Topic(WIRE_SCHEMAS[name], "cases", revision)
        yield item(name, "random", "fresh-wires", partial(fresh_wires, topic, revision))
        quickest = revision, large.QUICKEST
        for each in (*large.ramp(*quickest), *large.long_stream(*quickest)):
            asking = partial(
                put_case, topic._replace(name="digests"), written(each | {"slow": True})
            )
            yield item(name, "counters-24", each["id"], asking)
        for length in (2**17, 2**20, 2**24 + 1000) if revision.outer_ciphers else ():
            asking = partial(long_frame, revision, length)
            yield item(name, "counters-24", f"parallax-frame-{length}", asking)
        yield item(name, "limits", "too-large", partial(too_large, topic, revision))
        yield item(name, "limits", "too-many-pixels", partial(too_many_pixels, topic, revision))
    for w in (17, 21, 25):
        yield item("minimalt", "search-24", f"hidden-2^{w - 1}", partial(long_search, w))


@cache
def everything() -> list[Item]:
    """Return every case that a port is given, besides those that are drawn."""
    return [*shipped(), *made_when_asked()]


def sets(revision: str | None) -> dict[str, tuple[str, ...]]:
    """Return the subjects of each set of cases, for one revision or for all."""
    items = (each for each in everything() if not revision or revision in each.subjects)
    order = {name: number for number, name in enumerate([*REQUIREMENTS, *APART])}
    return {each.set: each.subjects for each in sorted(items, key=lambda i: order[i.requirement])}


def plan(ledger: Ledger, items: Iterable[Item], chosen: Callable[[str], bool]) -> None:
    """Enter each case that has no outcome yet. `chosen` tells whether its set was asked for."""
    for each in items:
        why = NOT_REACHED if chosen(each.set) else LEFT_OUT
        ledger.plan(each.subjects, each.requirement, each.key, each.name, why)


def quick_key(revision: Revision) -> CoreKey:
    """Return the key of the cases below."""
    return key_for(revision, "large", mac=MAC, **smallest(revision, large.QUICKEST))


def sealings(
    topic: Topic, revision: Revision, first: bool
) -> Iterator[tuple[Topic, Case, Session, int | None, int]]:
    """Yield what a port seals in one of its lives, with the key, the chunk size and the length."""
    settings = smallest(revision, "blake2b512", mac=MAC, nonce_bits=512)
    key, spacious = (key_for(revision, "fresh", barrier_fill=b, **settings) for b in (1, 32))
    jobs: list[tuple[CoreKey, int | None, int]] = [*MESSAGES * [(key, None, 1)]]
    jobs += [(spacious, None, 60_000)] + [(key, 1, RECORDS)] * (revision.has_streams and first)
    for each, chunk_size, length in jobs:
        yield topic, key_fields(each) | form_fields(chunk_size), Session(each), chunk_size, length
    if revision.outer_ciphers:
        maker = Maker(revision, ["blake2b512"], 0, REFERENCE)
        session = maker.session("fresh", ALL_LAYERS)
        case = {"kind": "session", "blob": maker.key_file(session, 64)}
        yield from 2 * [(Topic("itb-session/1", "cases", revision), case, session, 64, 200)]


def fresh_wires(wires: Topic, revision: Revision, port: Port) -> Outcome:
    """Have a port seal with its own randomness, in several of its lives, and look inside."""
    backend, pool, outcome = large.checked_backend(revision), Pool(), PASSED
    for start in range(STARTS):
        for topic, case, session, chunk_size, length in sealings(wires, revision, not start):
            sealing = case | {"plaintext": "00" * length}
            try:
                answer = ask(port, Question(topic, sealing, ("fresh_wire",), newer=True))
                if "fresh_wire" not in answer and port.protocol < 2:
                    raise Unexamined(UNANSWERED)
            except Unexamined as why:
                outcome = Outcome(Status.NOT_EXAMINED, str(why))
                continue
            wire = unhex({"fresh_wire": None} | answer, "fresh_wire")
            inside.examine(session, chunk_size, bytes(length), wire, backend, pool)
        if not pool.runs:
            break
        port.finish()
    for fault in pool.faults():
        raise Mismatch(fault)
    return outcome


def long_frame(revision: Revision, length: int, port: Port) -> Outcome:
    """Ask for one parallax frame."""
    if (backend := large.checked_backend(revision)) is REFERENCE:
        return Outcome(Status.NOT_EXAMINED, large.NO_C)
    random, topic = SeededRandom(b"frame"), Topic("itb-session/1", "cases", revision)
    layer: Case = {"palette": ["chacha20", "siphash24", "aescmac"], "segment": 65533}
    layer |= {"master": random.read(32).hex()}
    case = layer | {"kind": "parallax", "chunk": length, "nonces": [random.read(16).hex()]}
    case |= {"plaintext": random.read(length).hex()}
    case |= written(check_outer.encode(case, revision, backend))
    opening = layer | {"kind": "parallax-decode", "wire": case["wire"]}
    opening |= {"plaintext": case["plaintext"]}
    asked = ((case, "wire"), (opening, "plaintext"))
    return put(port, (Question(topic, c, (f,), newer=True, size=length) for c, f in asked))


def too_large(topic: Topic, revision: Revision, port: Port) -> Outcome:
    """Ask for a message of one byte more than a record holds."""
    case = key_fields(quick_key(revision)) | form_fields(None) | {"error": "too_large"}
    case |= {"plaintext": "00" * (MAX_PLAINTEXT + 1), "random_seed": "00"}
    return put(port, [Question(topic, case, ("wire",), refused=True, newer=True, size=2**24)])


def too_many_pixels(topic: Topic, revision: Revision, port: Port) -> Outcome:
    """Ask whether a record of more than 10,000,000 pixels opens."""
    if (backend := large.checked_backend(revision)) is REFERENCE:
        return Outcome(Status.NOT_EXAMINED, large.NO_C)
    wire = large.over_the_limit(key := quick_key(revision), False, backend)
    case = key_fields(key) | form_fields(None) | {"wire": wire.hex(), "result": "invalid"}
    return put(port, [Question(topic, case, ("result",), newer=True, size=2**24)])


def long_search(w: int, port: Port) -> Outcome:
    """Ask for a solution just past 2^(w - 1). The puzzle is made from it, with no search."""
    head, service = Header(minimalt.KIND, w, 0, 2**31, bytes(8)).encode(), b"example.org:443"
    hint, c = be(0xA5 << 8 * (TAG_SIZE - 1), TAG_SIZE), 2 ** (w - 1) + 5
    puzzle = head + hint + minimalt.target_of(service_id(service) + head + hint, c)
    case = {"op": "solve", "puzzle": puzzle, "service": service, "max_difficulty": w}
    case |= {"solution": head + minimalt.candidate(hint, c)}
    topic = Topic("minimalt/1", "cases", None)
    return put(port, [Question(topic, written(case), ("solution",), newer=True, size=c)])
