"""Sealing or opening a whole wire, and keeping all that passes between the stages."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from .._harness import running
from .._harness.calls import Call
from .._harness.keys import with_watched_mac
from .._harness.running import Job
from .._harness.tracer import Tracer
from ..errors import DecryptionError, TooLargeError
from ..reference.key import CoreKey
from ..reference.layout import Record
from ..reference.macs import TAG_SIZE
from ..reference.outer.keystream import Keystream, Stripes
from ..reference.pixels import Region
from ..reference.stages import Backend


@dataclass
class Seen:
    """One record, as far as the pipeline took it."""

    trace: dict[str, Any]  # the vectors' fields, in the order in which they were reached
    regions: Sequence[Region] = ()
    container: bytes = b""
    tag_suffix: bytes = b""  # what the MAC read after the payloads
    tag: bytes = b""  # as computed, which need not be as sent

    def payload_parts(self, key: CoreKey, region: int) -> dict[str, range]:
        """Return where the parts of a payload lie. One that was never unstuffed is `unread`."""
        size = len(self.trace["payloads"][region]) // 2
        end = size - (key.trailer_size if region == 2 else 0)
        parts = {"unread": range(end)}
        if region < len(self.trace.get("cobs", [])):
            length = len(self.trace["cobs"][region]) // 2
            fill = min(length + 1, end)
            parts = {
                "COBS": range(length),
                "terminator": range(length, fill),
                "fill": range(fill, end),
            }
        parts |= {"tag": range(end, min(end + TAG_SIZE, size)), "flag": range(end + TAG_SIZE, size)}
        return {name: span for name, span in parts.items() if span}


class Masked(NamedTuple):
    """All the bytes that went through one keystream of an outer layer."""

    before: bytearray
    after: bytearray


@dataclass
class Run:
    """What came of a job."""

    job: Job
    output: bytes = b""  # the wire or the plaintext; empty after an error
    error: DecryptionError | None = None
    records: list[Seen] = field(default_factory=list)
    keystreams: dict[tuple[Keystream, Stripes], Masked] = field(default_factory=dict)

    @property
    def wire(self) -> bytes:
        """The wire, with its outer layers."""
        return self.job.data if self.job.opens else self.output

    @property
    def plaintext(self) -> bytes:
        """The plaintext."""
        return self.output if self.job.opens else self.job.data

    def headers(self) -> tuple[bytes, list[Record]]:
        """Return the stream's prefix, and each record that can be read off the unwrapped wire."""
        key, wrapper, inner = self.job.session.core, self.job.session.wrapper, self.wire
        if wrapper:
            wrapped = [m for (stream, _), m in self.keystreams.items() if stream.key == wrapper.key]
            inner = b"".join(m.after if self.job.opens else m.before for m in wrapped)
        return running.cut_up(key, inner, self.job.is_stream, most=len(self.records) + 1)


class Watcher(Tracer):
    """A tracer that notes in `run` each record's trace, and what the vectors leave out."""

    def __init__(self, base: Backend, run: Run, max_records: int | None, full: bool) -> None:
        super().__init__(base, run.job.session.core, full)
        self.run, self.max_records = run, max_records

    def note(self, call: Call, result: Any) -> None:
        super().note(call, result)
        records = self.run.records
        if len(records) < len(self.traces):
            if len(records) == self.max_records:
                raise TooLargeError(f"a trace takes at most {self.max_records} records")
            records.append(Seen(self.traces[-1]))
        match call:
            case "embed" | "extract", given:
                records[-1].regions = given["regions"]
                records[-1].container = given.get("container", result)
            case "xor_keystream", {
                "stream": stream,
                "stripes": stripes,
                "position": at,
                "data": data,
            }:
                new = Masked(bytearray(), bytearray())
                masked = self.run.keystreams.setdefault((stream, stripes), new)
                masked.before.extend(covered(stripes, at, data))
                masked.after.extend(covered(stripes, at, result))

    def note_tag(self, suffix: bytes, tag: bytes) -> None:
        """Keep the tag of the current record."""
        self.run.records[-1].tag_suffix, self.run.records[-1].tag = suffix, tag


def covered(stripes: Stripes, position: int, buffer: bytes) -> bytes:
    """Return the bytes that the stripes cover, of a buffer that begins at `position`."""
    first = (stripes.start - position) % stripes.period - stripes.period
    starts = range(first, len(buffer), stripes.period)
    return b"".join(buffer[max(at, 0) : max(at + stripes.width, 0)] for at in starts)


def watch(job: Job, backend: Backend, max_records: int | None = None, full: bool = False) -> Run:
    """Do the job on `backend`. A wire that does not open gives a run with an `error`."""
    run = Run(job)
    watcher = Watcher(backend, run, max_records, full)
    key = with_watched_mac(job.session.core, watcher.note_tag)
    try:
        run.output = job._replace(session=replace(job.session, core=key)).perform(watcher)
    except DecryptionError as error:
        run.error = error
    return run
