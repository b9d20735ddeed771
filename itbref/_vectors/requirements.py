"""What the specification requires of an implementation, and which requirement a case tests.

docs/requirements.md prints this list, with the cases of each.
"""

from collections.abc import Sequence
from typing import NamedTuple

from ..reference.revisions import REVISIONS
from .cases import WIRE_SCHEMAS, Case, Topic

PUZZLES = ("minimalt", "msr")
SUBJECTS = (*REVISIONS, "derived", *PUZZLES)

# The documents that bind each revision, besides Frozen and Session.
OWN_DOCUMENTS = {"interlocked": ("Interlocked",), "locksoup": ("Interlocked", "Locksoup")}


class Requirement(NamedTuple):
    """One thing that an implementation must do."""

    id: str
    group: str  # of `crosscheck --only`
    sections: str
    text: str

    def section(self, subject: str) -> str:
        """Return the sections that define it for a revision or a puzzle."""
        binding = ("Frozen", "Session", "Derived", "Puzzles", *OWN_DOCUMENTS.get(subject, ()))
        return ", ".join(each for each in self.sections.split(", ") if each.startswith(binding))


# In the order in which a port is asked. A line without a bar begins a group.
TABLE = """
mac
  mac | Frozen 4 | Each MAC gives the specified tag.
hash
  hash | Frozen 3, Interlocked 2 | Each primitive gives the specified output, at any length of data.
chain
  chain | Frozen 5, Interlocked 3 | ChainHash is right at every seed size.
masks
  masks | Frozen 7.3, Locksoup 4.2 | A rank gives its three masks, also where an index carries.
interlock
  interlock | Frozen 7, Frozen 8, Interlocked 4, Locksoup 4 | A frame is dealt into its lanes,
    and the lanes merge to it again.
cobs
  cobs | Frozen 9 | COBS encodes and decodes, also at the end of a full group.
sizes
  sizes | Frozen 10, Interlocked 5, Locksoup 5 | The side and the regions follow from the lanes, on
    both sides of every step up to the largest container.
pixels
  pixels | Frozen 12, Interlocked 7 | Payloads are hidden in their pixels, and found again.
paths
  paths | Frozen 8.2, Frozen 12.2, Interlocked 7 | The paths are right up to the longest frame and
    the largest container.
  chords | Frozen 12.3 | Container mode 3 rounds as posits do, up to the longest region.
tags
  tag-input | Frozen 11, Interlocked 6 | A record's tag takes its place in the stream, with an
    offset of 64 bits.
wire
  wire | Frozen 13, Frozen 14, Interlocked 8, Interlocked 9, Locksoup 2, Locksoup 6 | Under each
    primitive and setting, a sender writes the specified wire and a receiver opens it.
  noise-ignored | Frozen 11, Frozen 12.1 | A wire opens whatever its noise bits and its fill are.
  closing-record | Frozen 14.3, Interlocked 9.3 | A final record that holds no plaintext is
    accepted.
refusal
  tag-bytes | Frozen 13.3 | A tag is refused if any of its bytes is wrong.
  authenticated | Frozen 11, Frozen 15.1, Interlocked 6, Locksoup 6 | A change to any other field
    that the tag covers is refused, and so is a wrong key.
  header | Frozen 13.3, Interlocked 8.3, Locksoup 7 | A record is refused if it is incomplete, or if
    its dimensions are not allowed.
  payload | Frozen 13.3 | Under a right tag, a payload is refused if it has no terminator, or no
    lane before the final record.
  stream-cut | Frozen 14.1 | A stream with a MAC is refused if it has no final record.
  stream-extended | Frozen 14.1, Frozen 14.2 | Nothing may follow the final record.
  stream-reordered | Frozen 11, Frozen 14.1 | Records that are swapped or left out are refused.
  stream-repeated | Frozen 11, Frozen 14.1 | A record that comes twice is refused.
  stream-spliced | Frozen 11, Frozen 14.1 | A record of another stream is refused.
  unverified | Frozen 13.3, Frozen 14.1 | No plaintext of a record is released before its tag is
    verified.
  keys | Frozen 2, Interlocked 1, Locksoup 1 | Seeds and parameters that are not allowed are
    refused.
boundary
  frame-edges | Frozen 6, Locksoup 3 | The frame is right on both sides of the end of a block.
  block-edges | Frozen 4, Frozen 9 | A whole wire is right when a lane fills a group of COBS, or the
    tag's input a block of KMAC.
  floors | Frozen 10, Interlocked 5, Locksoup 5 | The smallest container is right for every seed
    size and container mode.
  size-steps | Frozen 10, Interlocked 5, Locksoup 5 | A whole wire has the right size on both sides
    of a step.
  layer-2-edges | Frozen 8.2 | Layer II is right on both sides of each of its thresholds.
  layer-1-edges | Frozen 12.2 | Layer I is right on both sides of each of its thresholds.
  chunk-edges | Frozen 14.1 | A stream is right at and beside a multiple of the chunk size.
  counters-8 | Frozen 11, Frozen 12.1, Frozen 14.1 | Counters and lengths go past 2^8.
  counters-16 | Frozen 6, Frozen 7.2, Frozen 12.1 | Counters and lengths go past 2^16.
outer
  kdf | Session 3, Session 4, Interlocked 11 | Each outer cipher derives the specified keys.
  keystream | Session 5 | Each keystream is right, also where its counter carries.
  wrapper | Session 6 | The wrapper is right under each cipher.
  parallax | Session 7 | Parallax frames are written and read as specified.
  outer-refusals | Session 2, Session 4, Session 6, Session 7.2 | Damaged outer layers, and their
    forbidden parameters, are refused.
  session | Session 1, Session 2 | A whole file opens under its key file, with each set of layers.
  key-file | Session 2 | A key file that breaks a rule is refused.
random
  random | Frozen 11, Frozen 12.1, Frozen 13.1, Session 6, Session 7.2 | Prefixes, nonces, fill and
    noise bits are drawn afresh, and look random.
large
  counters-24 | Frozen 6, Frozen 11, Session 7.2 | Counters and lengths go past 2^24.
  limits | Frozen 2.3, Frozen 13.2, Frozen 13.3 | A record has at most 2^26 bytes of plaintext and
    10,000,000 pixels.
derived
  derive | Derived 1, Derived 2 | Eight masters give the specified secrets of a key.
  derive-refusals | Derived 3 | Masters that are too short, too long or alike are refused.
puzzle
  issue | Puzzles 4, Puzzles 5.1, Puzzles 6.2 | A server issues the specified puzzle.
  solve | Puzzles 5.2, Puzzles 6.1, Puzzles 7 | A client finds the specified solution.
  mint | Puzzles 6.2 | A client mints the specified solution.
  verify | Puzzles 5.3, Puzzles 6.3 | A server accepts a right solution, and gives its replay id.
  secret | Puzzles 8.2 | An epoch's secret follows from the master.
  beacon | Puzzles 6.4 | An epoch's beacon and fingerprint follow from its secret.
  argument | Puzzles 4.2 | An argument outside its range is refused, and never cut to fit.
  solve-malformed | Puzzles 5.2, Puzzles 6.2 | A client refuses a puzzle that is not well formed.
  solve-policy | Puzzles 5.2, Puzzles 6.2, Puzzles 9 | A client refuses a puzzle that is above its
    limit.
  solve-no-solution | Puzzles 5.2 | A client compares the whole target, and tries only 2^w values.
  verify-malformed | Puzzles 4.3, Puzzles 5.3, Puzzles 6.3 | A server refuses a solution that is not
    well formed.
  verify-policy | Puzzles 5.3, Puzzles 6.3 | A server refuses a solution that is below its price.
  verify-expired | Puzzles 5.3 | A server refuses a solution from its second of expiry on.
  verify-future | Puzzles 5.3 | A server refuses a solution that expires too far ahead.
  verify-unknown-key | Puzzles 5.3, Puzzles 6.3 | A server refuses a solution under a secret or
    beacon that it does not hold.
  verify-bad-tag | Puzzles 4.4, Puzzles 5.3, Puzzles 6.3 | A server refuses a change to any byte of
    the tag, or to anything that the tag binds.
  verify-non-canonical | Puzzles 6.3 | A server accepts only the smaller root.
  verify-bad-root | Puzzles 6.3 | A server compares the whole square, with no reduction if there is
    a quotient.
  verify-replay | Puzzles 5.3, Puzzles 6.3, Puzzles 8.3 | A server refuses a solution that it has
    seen.
  search-24 | Puzzles 5.2 | A client's counter goes past 2^24.
"""


def parsed(table: str) -> dict[str, Requirement]:
    """Return the table's requirements by their ids."""
    found, group = {}, ""
    for line in table.replace("\n    ", " ").strip().splitlines():
        name, *rest = line.strip().split(" | ")
        if rest:
            found[name] = Requirement(name, group, *rest)
        else:
            group = name
    return found


REQUIREMENTS = parsed(TABLE)

# Those of `crosscheck --only`, in order. Each puzzle is a group of its own.
GROUPS = [*dict.fromkeys(r.group for r in REQUIREMENTS.values() if r.group != "puzzle"), *PUZZLES]

# Two kinds of case test no requirement, and are reported apart.
APART = {
    "strict": "Wires that only itbref's stricter receiver refuses",
    "empty": "An empty plaintext, which only itbref's own extension seals",
}

# By a case's list, `kind` or `error`, or by its schema.
USUAL = {
    "itb-mac/1": "mac",
    "itb-hash/1": "hash",
    "itb-chainhash/1": "chain",
    "chains": "chain",
    "steps": "sizes",
    "tags": "tag-input",
    "parallax-decode": "parallax",
    "bad_key": "keys",
    "bad_config": "keys",
    "empty": "header",
    "malformed": "header",
    "truncated": "stream-cut",
    "after_final": "stream-extended",
}


def subjects_of(topic: Topic) -> tuple[str, ...]:
    """Return the revisions or the puzzle that a list of cases is about."""
    if (scheme := topic.schema.partition("/")[0]) == "itb-derived":
        return ("derived",)
    if topic.revision:
        return (topic.revision.name,)
    return tuple(REVISIONS) if scheme == "itb-mac" else (scheme,) if scheme in PUZZLES else ()


def set_name(subjects: Sequence[str], requirement: str) -> str:
    """Return the name by which `crosscheck --only` takes a requirement's fixed cases."""
    subject = "all" if subjects[1:] else subjects[0]
    if subject in GROUPS:
        return f"{subject}/{requirement}"
    group = REQUIREMENTS[requirement].group if requirement in REQUIREMENTS else "refusal"
    return f"{group}/{subject}:{requirement}"


def requirement_of(topic: Topic, case: Case) -> str | None:
    """Return the requirement that a case names, or else the usual one of its kind.

    It may be one of APART. It is None for a case that no question can hold, or that is damaged.
    """
    name = str(case.get("requirement") or usual_requirement(topic, case))
    return name if name in REQUIREMENTS or name in APART else None


def usual_requirement(topic: Topic, case: Case) -> object:
    """Return the requirement of a case that names none."""
    if "masters" in case:
        return "derive-refusals" if case.get("refusal") else "derive"
    if "op" in case:
        reason = case.get("reason")
        return (
            reason if reason == "argument" else f"{case['op']}-{reason}" if reason else case["op"]
        )
    if "kind" in case:
        return (
            "outer-refusals" if case.get("refused") else USUAL.get(str(case["kind"]), case["kind"])
        )
    if topic.schema not in WIRE_SCHEMAS.values():
        only_ours = case.get("lane", "") is None
        return not only_ours and (USUAL.get(topic.name) or USUAL.get(topic.schema) or topic.name)
    if case.get("result") == "invalid":
        return USUAL.get(str(case.get("error")), "authenticated")
    if case.get("lenient"):
        return "strict"
    return "empty" if case.get("plaintext") == "" or case.get("length") == 0 else "wire"
