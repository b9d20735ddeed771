"""`itbref trace`. Most tests call the command in this process, which spares them its start."""

import hashlib
import json
import re
import sys
from pathlib import Path

import commands
import pytest
from click.testing import CliRunner
from machines import ROOT

from itbref import Cipher, Key, lab
from itbref.cli import main
from itbref.reference.pixels import decode_pixel

FILES = {"frozen": "itb-frozen", "interlocked": "itb-triple", "locksoup": "itb-locksoup"}
QUICK = "--primitive blake2b512 --key-bits 512 --nonce-bits 128"
LONG = "x" * 120  # enough blocks for Layer II to have parts

each_revision = pytest.mark.parametrize("revision", FILES)


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def trace(line, status=0, stdin=b""):
    result = CliRunner().invoke(main, ["trace", *line.split()], stdin, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def traced(line):
    return json.loads(trace(f"{line} --json").stdout)


def against(line, theirs, status):
    Path("theirs.json").write_text(json.dumps(theirs))
    return trace(f"{line} --against theirs.json", status).output


def vectors(revision):
    content = (ROOT / "vectors" / f"{FILES[revision]}.json").read_bytes()
    Path("vectors.json").write_bytes(content)
    return json.loads(content)


def changed(value):
    """Return a value with its last number or digit changed."""
    if isinstance(value, dict):
        return value | {name: changed(value[name]) for name in list(value)[-1:]}
    if isinstance(value, list):
        return [*value[:-1], changed(value[-1])]
    return value + 1 if isinstance(value, int) else value[:-1] + "01"[value[-1] == "0"]


def test_the_manuals_report_and_the_example_in_the_help():
    report = against("-m hello", {"side": 35, "frame": "0500000068656c6c6f000000"}, 1)
    assert f"```text\n{report}```" in (ROOT / "docs" / "trace.md").read_text("utf-8")
    Path("vectors").symlink_to(ROOT / "vectors")
    for line in trace("--help").output.partition("Example:\n")[2].splitlines():
        arguments, _, file = line.strip().removeprefix("itbref trace").partition(" > ")
        output = trace(arguments).stdout
        Path(file or "unread").write_text(output)
        assert output.endswith("No difference.\n") == ("--against" in arguments)


@pytest.mark.parametrize(
    ("name", "entries"),
    [("itb-derived-frozen", "cases"), ("itb-frozen", "digests"), ("itb-stages", "pixels")],
)
def test_an_entry_that_is_no_wire_is_not_said_to_be_missing(name, entries):
    Path("other.json").write_bytes((ROOT / f"vectors/{name}.json").read_bytes())
    first = json.loads(Path("other.json").read_bytes())[entries][0]["id"]
    refusal = trace(f"--case other.json --id {first}", 1).stderr
    assert "is not a whole wire or a puzzle" in refusal
    assert "0 cases with the id 'absent'" in trace("--case other.json --id absent", 1).stderr


@each_revision
def test_json_is_the_vectors_trace_in_both_directions(revision):
    cases = [case for case in vectors(revision)["cases"] if "trace" in case]
    assert len(cases) >= 9
    for case in cases[-5:]:
        assert traced(f"--case vectors.json --id {case['id']}") == case["trace"]
        assert traced(f"--case vectors.json --id {case['id']} --open") == case["trace"]


@each_revision
def test_a_key_from_the_seed_is_that_of_a_digest(revision):
    entry = next(
        entry
        for entry in vectors(revision)["digests"]
        if entry["length"] < 2000 and entry["form"] == "message" and "tag_stub" not in entry
    )
    named = "primitive key_bits nonce_bits mac barrier_fill container_mode interlock seed"
    line = f"--revision {revision} -o wire " + " ".join(
        f"--{name.replace('_', '-')} {entry[name] or 'none'}"
        for name in named.split()
        if name in entry
    )
    # The entry's message is drawn from the seed too, unless it is one byte repeated.
    entry |= {"content": "00"}
    trace(line, stdin=bytes(entry["length"]))
    wire = Path("wire").read_bytes()
    entry |= {"wire_length": len(wire), "wire_sha256": hashlib.sha256(wire).hexdigest()}
    document = {"schema": f"{FILES[revision]}/1", "revision": revision, "digests": [entry]}
    Path("digest.json").write_text(json.dumps(document))
    assert CliRunner().invoke(main, ["vectors", "check", "digest.json"]).exit_code == 0
    settings = {name: entry[name] for name in named.split() if name in entry}
    cipher = lab.Cipher(
        bytes.fromhex(settings.pop("seed")), revision=revision, backend="auto", **settings
    )
    assert cipher.decrypt(wire) == bytes(entry["length"])


@each_revision
def test_text_shows_every_stage_in_order_on_any_backend(revision, monkeypatch):
    line = f"{QUICK} --revision {revision} -m {LONG}"
    values, text = traced(line), trace(f"{line} --full").output
    stages = [row.partition(":")[0] for row in text.splitlines() if row[:1].islower()]
    assert [stage for stage in stages if stage in values] == list(values)
    assert {"key", "header", "tag", "paths", "pixels", "wire"} < set(stages)
    assert "secrets derived from the key" in text
    tag = values["payloads"][2][-64:] if revision == "locksoup" else values["payloads"][2][-66:-2]
    for value in (values["frame"], *values["ranks"], *values["cobs"], f"computed{tag}"):
        assert value in "".join(text.split())
    rows = re.findall(r"(?m)^  \d, \d+ +(\d+) +(\d) +(\w{16})  (\w{14})  (\w{16})$", text)
    assert sorted(int(row[0]) for row in rows) == list(range(values["side"] ** 2))
    for _, pos, d, payload, pixel in rows:
        assert decode_pixel(bytes.fromhex(pixel), int(pos), int(d, 16)).hex() == payload
    monkeypatch.setenv("ITBREF_BACKEND", "reference")
    assert traced(line) == values
    assert len(trace(line).output) < len(text) / 4


@pytest.mark.parametrize("revision", ["frozen", "interlocked"])
def test_a_stream_under_outer_layers(revision):
    key = Key.generate(profile="streaming-aead-triple-mac-v1", revision=revision, chunk_size=30)
    key.save("key")
    message = b"a message that takes two parallax frames"
    sealing = trace("-k key -o wire", stdin=message)
    assert "secrets" in sealing.stderr
    assert Cipher(key).decrypt(Path("wire").read_bytes()) == message
    opening = trace("-k key --open wire -o opened")
    assert Path("opened").read_bytes() == message
    for text in (sealing.stdout, opening.stdout):
        assert (text.count("== Record"), text.count("\nwrapper:")) == (3, 1)
        assert text.count("\nparallax: the segments") == 2
    assert sealing.stdout.index("\nparallax:") < sealing.stdout.index("\nwrapper:")
    assert opening.stdout.index("\nwrapper:") < opening.stdout.index("\nparallax:")

    shown = "".join(sealing.stdout.split())
    assert f"before{message[:30].hex()}after" in shown

    records = traced("-k key --open wire")
    assert len(records) == 3
    assert traced("-k key --open wire --record 2") == records[2]
    assert "No difference" in against("-k key --open wire --record 1", records[1:], 0)
    assert "Records not compared: 1, 2" in against("-k key --open wire", records[0], 0)
    assert "of record 3" in against("-k key --open wire", [*records, records[0]], 1)
    records[1]["side"] += 1
    assert "stage side of record 1" in against("-k key --open wire", records, 1)


def test_a_users_key_gets_fresh_randomness_unless_a_seed_is_given():
    def wire(line):
        trace(f"-m hello -o wire {line}")
        return Path("wire").read_bytes()

    key = Key.generate(wrapper=None)
    key.save("key")
    first, second = wire("-k key"), wire("-k key")
    assert sum(a == b for a, b in zip(first, second, strict=True)) < len(first) / 20
    assert Cipher(key).decrypt(first) == b"hello"
    assert wire("-k key --seed 00") == wire("-k key --seed 00")
    assert wire("") == wire("--seed 00")

    ours = traced("-k key -m hello --seed 00")
    assert "No difference" in against("-k key -m hello --seed 00", ours, 0)
    assert "needs the --seed" in against("-k key -m hello", ours, 2)


@pytest.mark.parametrize(
    "line", ["-m hello", "-m hello --full", "--open wire --full", "-m x --json"]
)
def test_long_term_keys_are_shown_only_on_request(line):
    key = Key.generate(profile="streaming-aead-triple-mac-v1", segment=1)
    key.save("key")
    Path("wire").write_bytes(Cipher(key).encrypt(b"hello"))
    wrapper, parallax = key._blob.session.wrapper, key._blob.session.parallax
    layers = [each.hex() for each in (wrapper.key, parallax.schedule_key, *parallax.slot_keys)]
    core = re.findall(r"[0-9a-f]{32,}", key.to_json())

    def shown(line):
        text = "".join(trace(f"-k key {line}").output.split())
        return [secret for secret in layers + core if secret[:16] in text]

    assert shown(line) == []
    assert shown(f"{line} --show-keys") == ([] if "--json" in line else layers)


def test_a_key_from_the_seed_is_called_bare():
    assert "bare construction" in trace("-m x").stdout
    assert "bare construction" in trace("--help").stdout


def test_one_output_that_fails_leaves_the_other_as_it_was():
    Path("picture.png").write_bytes(b"precious")
    trace(f"{QUICK} -m x --png picture.png -o absent/wire", 1)
    assert Path("picture.png").read_bytes() == b"precious"


@each_revision
def test_against_names_the_first_stage_that_differs(revision):
    line = f"{QUICK} --revision {revision} -m {LONG}"
    ours = traced(line)
    theirs = dict(sorted(ours.items()))
    assert "not compared" not in against(line, theirs, 0)
    for stage in reversed(ours):
        theirs[stage] = changed(ours[stage])
        assert f"First difference: stage {stage} of" in against(line, theirs, 1)


def test_against_refuses_a_field_that_hides_another():
    line = f"{QUICK} -m hello"
    Path("twice.json").write_text('{"frame": "00", ' + json.dumps(traced(line))[1:])
    assert "frame: the field appears twice" in trace(f"{line} --against twice.json", 1).output


def test_against_in_the_order_of_opening():
    ours = traced(f"{QUICK} -m hello -o wire")
    theirs = {stage: changed(ours[stage]) for stage in ("frame", "lanes", "data_words")}
    assert "stage data_words" in against(f"{QUICK} --open wire", theirs, 1)


def test_against_positions_and_partial_traces():
    line = f"{QUICK} -m {LONG}"
    ours = traced(line)
    payload, lane = ours["payloads"][2], ours["lanes"][1]
    for theirs, position in [
        ({"lanes": [None, lane[:10], None]}, "lanes[1], byte 5\n"),
        ({"lanes": [None, "00" + lane, None]}, "lanes[1], byte 0\n"),
        ({"payloads": [None, None, changed(payload[:-2]) + "ff"]}, " (tag)\n"),
        ({"ranks": ours["ranks"][:2]}, "ranks[2]\n"),
        ({"layer1": [{"z": changed(ours["layer1"][0]["z"])}]}, "layer1[0].z["),
        ({"layer1": [{"es": 1}]}, "layer1[0].es\n  ours:   nothing"),
        ({"noise_words": ["00"]}, "noise_words\n  ours:   nothing"),
        ({"side": str(ours["side"])}, "at side\n"),
        ({"frame": ours["frame"].lstrip("0")}, "frame, byte 0\n"),
    ]:
        assert position in against(line, theirs, 1)
    loose = [[mask.lstrip("0").upper() for mask in masks] for masks in ours["masks"]]
    report = against(line, {"masks": loose, "frame": ours["frame"].upper(), "side": None}, 0)
    assert "agrees in: frame, masks\n" in report
    assert "not compared in: lock_key" in report


@each_revision
def test_against_a_vector_case(revision):
    case = next(case for case in vectors(revision)["cases"] if "trace" in case)
    assert "The wire agrees" in trace(f"--against vectors.json --id {case['id']}").output
    assert "choose one with --id" in trace("--against vectors.json", 1).output
    assert "--revision" in against("", case, 1)
    line = f"--revision {revision}"
    assert "The plaintext agrees" in against(f"{line} --open", case, 0)
    assert "stage wire" in against(line, case | {"wire": changed(case["wire"])}, 1)
    wrong = case | {"trace": {"cobs": changed(case["trace"]["cobs"])}}
    assert "stage cobs" in against(line, wrong, 1)
    for changes, message in [
        ({"trcae": {}}, "unknown field 'trcae'"),
        ({"seeds": 1}, "not well formed"),
        ({"nonce_bits": 128.0}, "wrong type"),
        ({"plaintext": "zz"}, "hexadecimal"),
        ({"plaintext": "00" * 20000}, "at most 16384 bytes"),
        ({"form": "stream", "chunk_size": 0}, "not well formed"),
    ]:
        assert message in against(line, case | changes, 1)


def test_a_session_case_opens():
    vectors("frozen")
    report = trace("--against vectors.json --id session-both-layers").output
    assert "The plaintext agrees" in report


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"{}", "nothing to compare"),
        (b'[{"lanes": [null], "layer2": {}}]', "nothing to compare"),
        (b'{"trace": {}}', "nothing to compare"),
        (b'{"side": 35, "lane": []}', "unknown field 'lane'"),
        (b'{"layer1": [{"cut": null}], "side": 35}', "unknown field 'layer1.cut'"),
        (b'{"\\u001b[2J": 1}', "unknown field '\\x1b[2J'"),
        (b'{"frame": "\\u001b[2J\\n\\ud800"}', "theirs: \\x1b[2J\\n\\ud800"),
        (b"35", "must be a JSON object"),
        (b"\xff\xfe\xfd", "not valid JSON"),
        (b"[" * 100000, "not valid JSON"),
        (b'{"schema": 1, "cases": [1]}', "has 0 cases"),
    ],
    ids=range(11),
)
def test_files_that_must_not_pass(content, message):
    Path("theirs.json").write_bytes(content)
    assert message in trace("-m hello --against theirs.json", 1).output


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_encodings(encoding):
    Path("theirs.json").write_bytes('{\r\n"side": 35\r\n}'.encode(encoding))
    assert "agrees in: side" in trace("-m hello --against theirs.json").output


def test_a_damaged_wire_is_shown_as_far_as_it_gets():
    trace(f"{QUICK} -m hello --chunk-size 3 -o wire")
    wire, line = Path("wire").read_bytes(), f"{QUICK} --open --chunk-size 3 -o opened"

    result = trace(line, 1, wire[:-8] + bytes(8))
    first, second = result.stdout.split("== Record 1 ==")
    assert ("the same" in first, "\nframe:" in first) == (True, True)
    assert ("DIFFERS" in second, "\nframe:" in second) == (True, False)
    assert "(failed); the last stage reached was tag, in record 1" in result.stderr
    assert "(truncated)" in trace(line, 1, wire[: len(wire) // 2]).stderr
    assert "(malformed); no container was decoded" in trace(line, 1, wire[:100]).stderr
    assert "(malformed)" in trace(line, 1, b"").stderr

    result = trace(f"{line} --mac none --seed ff --json --png wrong.png", 1, wire)
    assert json.loads(result.stdout)["lanes"][-1] is None
    assert "the last stage reached was lanes" in result.stderr
    assert Path("wrong.png").exists()
    assert not Path("opened").exists()


def test_the_picture_shows_each_part_of_the_payload():
    from matplotlib.colors import to_hex
    from matplotlib.image import imread

    def colours(line):
        trace(f"{QUICK} -m {LONG * 9} --png picture.png {line}")
        top_right = imread("picture.png")[60:440:4, 1080:1460:2, :3].reshape(-1, 3)
        return {to_hex(colour) for colour in set(map(tuple, top_right))}

    cobs, fill, tag = "#0072b2", "#dddddd", "#e69f00"
    assert colours("") >= {cobs, fill, tag}
    assert colours("--revision locksoup --mac none") & {cobs, fill, tag} == {cobs, fill}


def test_a_picture_without_matplotlib(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    assert "itbref[bench]" in trace("-m hello --png picture.png", 1).stderr


def test_limits():
    assert "at most 16384 bytes" in commands.fails("trace /dev/zero")
    assert "at most 2097152 bytes" in trace("--open /dev/zero", 1).stderr
    assert "larger than" in trace("-m x --against /dev/zero", 1).stderr
    assert "at most 32 records" in trace("--chunk-size 1", 1, bytes(33)).stderr
    key = Key.generate(primitive="blake3", key_bits=512, chunk_size=1)
    key.save("key")
    assert "at most 32 records" in trace("-k key --open", 1, Cipher(key).encrypt(bytes(33))).stderr
    assert len(json.loads(trace("-k key --json", 0, bytes(32)).stdout)) == 32
    assert len(json.loads(trace(f"{QUICK} --json", 0, bytes(16384)).stdout)["frame"]) > 32768


def test_a_blob_only_key_is_refused():
    Key.generate(mode="blob-only").save("key")
    assert "blob-only" in trace("-k key -m x", 1).stderr


def test_parallax_slots_show_their_own_segments():
    Key.generate(palette=["blake3", "blake2s", "aescmac"], segment=5).save("key")
    shown = "".join(trace("-k key -m aaaaabbbbbcccccdddddee").stdout.split())
    for segments in (b"aaaaaddddd", b"bbbbbee", b"ccccc"):
        assert f"before{segments.hex()}after" in shown


def test_no_output_replaces_an_input():
    Key.generate().save("key")
    Path("message").write_text("hello")
    Path("theirs").write_text('{"side": 35}')
    Path("link").symlink_to("key")
    Path("twin").hardlink_to("message")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    for outputs in ("-o link", "--png twin", "--against theirs -o ./theirs", "-o new --png new"):
        assert "is also" in trace(f"-k key message {outputs}", 1).stderr
    with Path("key").open("ab") as key:
        assert commands.run("trace -k key message", stdout=key).returncode == 1
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("-m x --seed 1", 2, "--seed"),
        ("-m x --open", 2, "-m goes with"),
        ("-m x --key-bits 100", 2, "key-bits must be"),
        ("-m x --revision locksoup --chunk-size 1", 2, "no streams"),
        ("-m x --revision interlocked --no-desync", 2, "cannot be turned off"),
        ("-m x -k key --mac none", 2, "--mac is for"),
        ("-m x --case file", 2, "--case gives"),
        ("-m x --json --against file", 2, "exclude"),
        ("-m x --png -", 2, "take a file"),
        ("-m x --record 1", 1, "the last record is 0"),
        ("absent", 1, "No such file"),
        ("-m x -o absent/wire", 1, "No such file"),
    ],
)
def test_wrong_usage(line, status, message):
    assert message in trace(line, status).stderr
