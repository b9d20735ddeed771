"""The fuzzers, and the code that each is for."""

from typing import NamedTuple


class Fuzzer(NamedTuple):
    """A target. One in Python is the module `fuzz_NAME`, with `seeds` and `check`."""

    longest: int  # input, in bytes
    floor: int  # the least coverage that passes, in per cent
    parsers: tuple[str, ...] = ()  # modules of itbref: their coverage guides it, and is reported
    c_flags: tuple[str, ...] = ()  # for cobs.c, if there are no modules


WIRE = tuple(
    f"reference.{name}"
    for name in ("record", "stream", "session", "frame", "outer.wrapper", "outer.parallax")
)
KEY_FILE = ("_fields", *(f"_keyfile.{name}" for name in ("parse", "spelling", "blob", "masters")))
PUZZLES = (
    *(f"reference.puzzles.{name}" for name in ("common", "minimalt", "msr", "serving")),
    *(f"puzzles.{name}" for name in ("gate", "verifying", "checking", "client", "beacons")),
    *(f"puzzles.{name}" for name in ("master", "messages", "redis_url")),
)

# The functions of those modules that only a sender calls. Their lines do not count.
SENDING = r"def (seal\w*|wrap|write|encode|header|issue|issue_many|save_master)\("

FUZZERS = {
    "wire": Fuzzer(16384, 85, (*WIRE, "_reader")),
    "payload": Fuzzer(1024, 85, WIRE),
    "key_file": Fuzzer(8192, 85, KEY_FILE),
    "puzzles": Fuzzer(2048, 85, PUZZLES),
    "cobs_portable": Fuzzer(2048, 90),
    "cobs_avx2": Fuzzer(2048, 90, c_flags=("-DAVX2",)),
}
