"""An experiment can get every pixel's and every block's values, on any backend."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from itbref import lab
from itbref.cli import main
from itbref.reference.pixels import decode_pixel

QUICK = {"primitive": "blake2b512", "key_bits": 512}


@pytest.mark.parametrize("revision", ["frozen", "interlocked", "locksoup"])
def test_a_full_trace_is_enough_to_undo_every_pixel_and_block(revision):
    cipher = lab.Cipher(revision=revision, backend="auto", **QUICK)
    trace = cipher.trace_encrypt(bytes(range(200)), random=b"r", full=True)
    slow = lab.Cipher(revision=revision, **QUICK)
    assert slow.trace_decrypt(trace.wire, full=True) == trace

    (record,) = trace.records
    container, frame = bytes.fromhex(record["container"]), bytes.fromhex(record["frame"])
    for i, payload in enumerate(record["payloads"]):
        steps = zip(
            *(record[f][i] for f in ("paths", "noise_positions", "data_words")), strict=True
        )
        pieces = [decode_pixel(container[8 * at :][:8], pos, int(d, 16)) for at, pos, d in steps]
        assert b"".join(pieces).hex() == payload
    size = len(frame) // len(record["ranks"]) // 3
    for i, lane in enumerate(record["lanes"]):
        slots = bytes.fromhex(lane)[-len(frame) // 3 :]
        for k, (slot, masks) in enumerate(zip(record["slots"][i], record["masks"], strict=True)):
            block = int.from_bytes(frame[3 * size * k :][: 3 * size], "little")
            bits = [block >> j & 1 for j in range(24 * size) if int(masks[i], 16) >> j & 1]
            dealt = int.from_bytes(slots[size * slot :][:size], "little")
            assert dealt == sum(bit << t for t, bit in enumerate(bits))


def test_a_full_trace_has_the_replaced_values():
    replace = {"noise_positions": lambda _, region, p: (region + p) % 8}
    trace = lab.Cipher(revision="interlocked", replace=replace, **QUICK).trace_encrypt(
        b"", full=True
    )
    for region, positions in enumerate(trace.records[0]["noise_positions"]):
        assert positions == [(region + p) % 8 for p in range(len(trace.paths[0][region]))]


@pytest.mark.usefixtures("folder")
def test_the_command_writes_and_compares_both_forms():
    def trace(options):
        return CliRunner().invoke(main, f"trace -m hello {options}", catch_exceptions=False)

    def compared(theirs):
        Path("theirs.json").write_text(json.dumps(theirs))
        return trace("--against theirs.json").stdout

    short, full = (json.loads(trace(options).stdout) for options in ("--json", "--json --full"))
    assert [sum(map(len, each["data_words"])) for each in (short, full)] == [24, 1225]
    for theirs in short, full, {"data_words": full["data_words"]}, {"paths": full["paths"]}:
        assert compared(theirs).endswith("No difference.\n")
    full["data_words"][2][400] = "00"
    assert "at data_words[2][400]" in compared(full)
