"""The project's vectors, and the checker's ability to fail."""

import hashlib
import json
import re

import breadth
import pytest
from machines import ROOT, TIERS, native
from reports import passed, sound

from itbref._vectors import check_file, own_folder, survey
from itbref._vectors.write import FILES, cases_of, render
from itbref.backend.selection import select
from itbref.reference.primitives.siphash import siphash24
from itbref.reference.stages import REFERENCE, ReferenceBackend

VECTORS = ROOT / "vectors"
UPSTREAM = ["upstream/itb-locksoup.json", "upstream/itb-session.json"]
# The reference takes from several seconds to a minute over each of these.
SLOW = ["itb-triple.json", "itb-frozen.json", "msr.json", "upstream/itb-locksoup.json"]
SLOW += [name for name in FILES if name.startswith("conformance-")]


def load(name):
    return json.loads((VECTORS / name).read_bytes())


def only(name, list_name, *cases):
    header = {field: value for field, value in load(name).items() if not isinstance(value, list)}
    return header | {list_name: list(cases)}


def case_of(name, list_name, case_id=None):
    return next(case for case in load(name)[list_name] if case_id in (None, case.get("id")))


@pytest.fixture
def check(tmp_path):
    def run(document, backend=None):
        path = tmp_path / "vectors.json"
        path.write_bytes(document if isinstance(document, bytes) else json.dumps(document).encode())
        return check_file(path, backend or select())

    return run


def test_the_folder_and_the_installed_package_hold_just_these_files():
    for folder in (VECTORS, own_folder()):
        assert {path.relative_to(folder).as_posix() for path in survey(folder)[0]} == {
            *FILES,
            *UPSTREAM,
        }


def assert_every_case_passes(name, backend):
    report = check_file(VECTORS / name, backend)
    assert report.failures == []
    assert sound(report) == sum(len(v) for v in load(name).values() if isinstance(v, list))


@pytest.mark.parametrize("name", [n for n in [*FILES, *UPSTREAM] if n not in breadth.SAME_KERNELS])
def test_on_each_backend(name, backend):
    assert_every_case_passes(name, backend)


@pytest.mark.parametrize("label", TIERS)
@pytest.mark.parametrize("name", breadth.SAME_KERNELS)
def test_on_each_tier_that_this_cpu_runs(name, label):
    assert_every_case_passes(name, native(label))


@pytest.mark.parametrize(
    "name", [breadth.case(n, quick=n not in SLOW) for n in [*FILES, *UPSTREAM]]
)
@pytest.mark.usefixtures("_remembered_hashes")
def test_the_reference_writes_the_same_bytes_and_passes(name):
    if name in FILES:
        assert render(name) == (VECTORS / name).read_bytes()
    assert_every_case_passes(name, REFERENCE)


@pytest.mark.parametrize("name", SLOW)
@pytest.mark.usefixtures("_remembered_hashes")
def test_the_reference_writes_and_passes_the_first_case_of_each_list(check, name):
    for list_name, cases in load(name).items():
        if isinstance(cases, list):
            if name in FILES:
                first = next(cases_of(name, list_name))
                assert json.dumps(first) == json.dumps(cases[0])
            report = check(only(name, list_name, cases[0]), REFERENCE)
            assert (sound(report), report.failures) == (1, [])


def change_a_digit(value):
    """Change the last digit of a number or string, or of the last one in a list."""
    if isinstance(value, list):
        return [*value[:-1], change_a_digit(value[-1])]
    if isinstance(value, dict):
        return value | {name: change_a_digit(value[name]) for name in list(value)[-1:]}
    if isinstance(value, int):
        return value + 1
    return value[:-1] + f"{int(value[-1], 16) ^ 1:x}"


@pytest.mark.parametrize(
    ("name", "list_name", "case_id", "field"),
    [
        ("primitives.json", "cases", "blake3-len68", "output"),
        ("primitives.json", "cases", "blake3-len0", "output"),
        ("primitives.json", "permutations", None, "output"),
        ("macs.json", "cases", None, "tag"),
        ("itb-chainhash.json", "cases", None, "words"),
        ("itb-interlock-lanes.json", "cases", "w128-100", "lanes_sha256"),
        ("itb-interlock-lanes.json", "cases", "w512-100", "lanes_sha256"),
        ("itb-stages.json", "masks", None, "masks"),
        ("itb-stages.json", "interlock", None, "lanes"),
        ("itb-stages.json", "cobs", "cobs-mixed", "encoded"),
        ("itb-stages.json", "sizes", None, "side"),
        ("itb-stages.json", "sizes", None, "region_pixels"),
        ("itb-stages.json", "pixels", None, "container"),
        ("itb-triple.json", "cases", "message", "wire"),
        ("itb-triple.json", "cases", "stream", "plaintext"),
        ("itb-triple.json", "digests", None, "wire_sha256"),
        ("itb-triple.json", "digests", None, "wire_length"),
        ("primitives-frozen.json", "chains", None, "words"),
        ("itb-stages-frozen.json", "masks", None, "masks"),
        ("itb-stages-locksoup.json", "interlock", None, "lanes"),
        *(
            ("itb-stages-frozen.json", "paths", "paths-top-i48-mode3", field)
            for field in ("blocks", "lane_paths", "region_paths")
        ),
        *(
            ("itb-stages-frozen.json", "chords", None, field)
            for field in ("es", "pi", "rho", "lengths", "digest", "cuts", "x")
        ),
        ("itb-frozen.json", "cases", "mode3-i168", "wire"),
        ("itb-frozen.json", "digests", None, "wire_sha256"),
        ("itb-frozen.json", "outer", "kdf-areion512-64", "output"),
        ("itb-locksoup.json", "digests", None, "wire_sha256"),
        ("upstream/itb-locksoup.json", "cases", None, "plaintext"),
        ("itb-session.json", "cases", "keystream-blake3-0", "output"),
        ("itb-session.json", "cases", "wrapper-blake3", "key"),
        ("itb-session.json", "cases", "wrapper-blake3", "wire"),
        ("itb-session.json", "cases", "parallax-exact-frames", "wire"),
        ("itb-session.json", "cases", "parallax-empty-frame", "plaintext"),
        ("itb-session.json", "cases", "session-both-layers", "plaintext"),
        ("minimalt.json", "cases", "issue-w8", "puzzle"),
        ("minimalt.json", "cases", "solve-w8", "solution"),
        ("minimalt.json", "cases", "solve-w8", "tries"),
        ("minimalt.json", "cases", "verify-w8", "replay_id"),
        ("minimalt.json", "cases", "verify-w8", "solution"),
        ("minimalt.json", "cases", "secret-epoch-0", "secret"),
        *(("msr.json", "primes", None, field) for field in ("bits", "j", "g", "p", "sha256")),
        ("msr.json", "cases", "issue-plain130-kind02", "challenge"),
        *(
            ("msr.json", "cases", case_id, field)
            for case_id in ("solve-plain130-kind12", "mint-proth130-kind03")
            for field in ("seed", "digest", "residue", "solution")
        ),
        ("msr.json", "cases", "verify-plain130-kind13", "replay_id"),
        ("msr.json", "cases", "beacon-epoch-0", "beacon"),
        ("msr.json", "cases", "beacon-epoch-0", "fingerprint"),
    ],
)
def test_one_changed_digit_fails_that_case_alone(check, name, list_name, case_id, field):
    good = case_of(name, list_name, case_id)
    bad = good | {"id": "changed", field: change_a_digit(good[field])}
    report = check(only(name, list_name, bad, good))
    assert sound(report) == 1
    assert [failure.partition(":")[0] for failure in report.failures] == ["changed"]


@pytest.mark.parametrize(
    ("name", "case_id", "fields"),
    [("itb-triple.json", "blake2s-message", 12), ("itb-frozen.json", "mode3-i168", 16)],
)
def test_every_value_of_a_trace_is_compared(check, name, case_id, fields):
    good = case_of(name, "cases", case_id)
    assert len(good["trace"]) == fields
    for field, value in good["trace"].items():
        bad = good | {"trace": good["trace"] | {field: change_a_digit(value)}}
        (failure,) = check(only(name, "cases", bad)).failures
        assert re.match(rf"{case_id}: trace\.{field}(\[\d+\]|\.\w+)* differs", failure)


@pytest.mark.parametrize("algorithm", ["blake2b-512", "blake2b-256", "siphash-128"])
def test_a_wire_given_by_upstreams_kind_of_digest(check, algorithm):
    case = case_of("itb-frozen.json", "cases", "message")
    wire, seed = bytes.fromhex(case.pop("wire")), bytes.fromhex(case.pop("random_seed"))
    value = {
        "blake2b-512": hashlib.blake2b(wire).hexdigest()[:32],
        "blake2b-256": hashlib.blake2b(wire, digest_size=32).hexdigest(),
        "siphash-128": siphash24(b"", bytes(range(16)), wire).hex(),
    }[algorithm]
    case |= {"random_bytes": hashlib.shake_256(seed).hexdigest(5000), "random_fill": "5a"}
    good = case | {
        "wire_length": len(wire),
        "upstream_digest": {"algorithm": algorithm, "value": value},
    }
    bad = [
        good | change_a_digit({field: good[field]}) for field in ("wire_length", "upstream_digest")
    ]
    report = check(only("itb-frozen.json", "encrypt_only", good, *bad, case))
    assert (sound(report), len(report.failures)) == (1, 3)


def test_upstreams_wires_check_the_sizing_rule_and_must_fail_when_invalid(check):
    name = "upstream/itb-locksoup.json"
    filled = case_of(name, "cases", "m31-aescmac-k512-n512-fill4")
    cases = filled | {"id": "unfilled"}, filled | {"result": "invalid"}
    size, verdict = check(only(name, "cases", *cases)).failures
    assert "the wire's size differs" in size
    assert "the wire opens" in verdict


@pytest.mark.parametrize(
    ("case_id", "change", "complaint"),
    [
        ("parallax-empty-frame", {"refused": True}, "should be refused"),
        ("parallax-refuse-cut-body", {"refused": False}, "inside a parallax frame"),
        ("parallax-refuse-cut-body", {"wire": "xyz"}, "not a string of hexadecimal"),
        ("parallax-exact-frames", {"nonces": []}, "number of frames"),
        ("kdf-blake3-1", {"kind": "hash"}, "unknown kind"),
        ("kdf-blake3-1", {"length": 2**30}, "length must be"),
        ("keystream-blake3-0", {"output": ""}, "empty"),
    ],
)
def test_wrong_outer_verdicts_and_fields(check, case_id, change, complaint):
    case = case_of("itb-session.json", "cases", case_id) | change
    (failure,) = check(only("itb-session.json", "cases", case)).failures
    assert complaint in failure


def test_outer_cases_reach_the_backend_unless_counted_as_reference_only(check):
    broken = ReferenceBackend()
    broken.xor_keystream = lambda *_: None
    document = load("upstream/itb-session.json")
    honest = check(document)
    assert len(check(document, broken).failures) == passed(honest) == 66


def test_a_chain_given_as_a_checksum(check):
    case = case_of("itb-chainhash.json", "cases")
    low, high = (int(word, 16) for word in case.pop("words"))
    fold = f"{low * 0x100000001B3 % 2**64 ^ high ^ 1:016x}"
    cases = [case | {"fold": fold}, case | {"fold": change_a_digit(fold)}, case]
    report = check(only("itb-chainhash.json", "cases", *cases))
    assert (sound(report), len(report.failures)) == (1, 2)


@pytest.mark.parametrize(
    ("case_id", "change", "complaint"),
    [
        ("stream-truncated", {"error": "mac"}, "the error is truncated, but should be mac"),
        ("stream-truncated", {"result": "valid"}, "a valid wire is refused"),
        ("stream-truncated", {"error": None}, "should be None"),
        ("trailing-byte", {"lenient": False}, "a valid wire is refused"),
        ("message", {"result": "invalid", "error": "mac"}, "the wire opens"),
        ("message", {"result": "invalid", "error": "bad_key"}, "the key is accepted"),
        ("message", {"result": "acceptable"}, "valid or invalid"),
        ("message", {"form": "letter"}, "message or stream"),
        ("message", {"trace": {"colour": 1}}, "unknown trace field"),
        ("message", {"wire": "xyz"}, "wire is not a string of hexadecimal"),
        ("message", {"primitive": "md5"}, "unknown primitive"),
        ("message", {"seeds": []}, "not well formed"),
        ("stream", {"plaintext": "00" * 1001, "chunk_size": 1}, "at most 1000 records"),
        ("equal-seeds", {"error": "mac"}, "equal components"),
    ],
)
def test_wrong_verdicts_and_fields(check, case_id, change, complaint):
    case = case_of("itb-triple.json", "cases", case_id) | change
    (failure,) = check(only("itb-triple.json", "cases", case)).failures
    assert failure.startswith(case_id)
    assert complaint in failure


@pytest.mark.parametrize(
    ("case_id", "change", "complaint"),
    [
        ("verify-w9-at-expiry", {"reason": "future"}, "reason differs: expired"),
        ("verify-w9-at-expiry", {"result": "valid"}, "result differs: expired"),
        ("verify-w9", {"result": "invalid", "reason": "replay"}, "result differs: valid"),
        ("verify-w9", {"op": "mint"}, "unknown op 'mint'"),
        ("verify-w9", {"secrets": {"256": "00" * 32}}, "one byte"),
        ("verify-w9", {"now": 2**70}, "result differs: expired"),
        ("solve-w32", {"service": ""}, "at most 16777216 tries"),
    ],
)
def test_wrong_puzzle_verdicts_and_fields(check, case_id, change, complaint):
    case = case_of("minimalt.json", "cases", case_id) | change
    (failure,) = check(only("minimalt.json", "cases", case)).failures
    assert complaint in failure


@pytest.mark.parametrize(
    ("name", "case_id", "stage", "answer"),
    [
        ("minimalt.json", "solve-w8", "search", None),
        ("minimalt.json", "verify-w8", "screen", ["bad-tag"]),
        ("minimalt.json", "verify-w9-at-expiry", "screen", [None]),
        ("msr.json", "solve-plain130-kind02", "power", 1),
        ("msr.json", "mint-proth130-kind03", "lucas", 1),
        ("msr.json", "verify-plain130-kind02", "expand", b"\x01"),
        ("msr.json", "verify-plain130-kind02", "square", 1),
    ],
)
def test_puzzle_cases_reach_the_backend(check, name, case_id, stage, answer):
    broken = ReferenceBackend()
    setattr(broken, stage, lambda *_: answer)
    document = only(name, "cases", case_of(name, "cases", case_id))
    assert (passed(check(document)), len(check(document, broken).failures)) == (1, 1)


@pytest.mark.parametrize(
    ("document", "complaint"),
    [
        ({"schema": "other/1", "cases": []}, "unknown schema"),
        ({"schema": "itb-hash/1", "revision": "thawed", "cases": []}, "unknown revision"),
        ({"schema": "itb-mac/1", "cases": []}, "no case"),
        ({"schema": "itb-mac/1", "extras": [{}]}, "unknown list 'extras'"),
        ({"schema": "itb-mac/1", "cases": {}}, "must be a list"),
        ({"schema": "itb-mac/1", "cases": [7]}, "cases[0]: a case must be an object"),
        ({"schema": "itb-mac/1", "cases": [{"id": "x"}]}, "x: the field 'mac' is missing"),
        ([], "JSON object"),
        (b"{", "not valid JSON"),
        (b"[" * 100_000, "not valid JSON"),
    ],
    ids=range(10),
)
def test_files_that_check_nothing_fail(check, document, complaint):
    (failure,) = check(document).failures
    assert complaint in failure


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_editors_save_them(check, encoding):
    text = json.dumps(load("macs.json"), indent=4, sort_keys=True).replace("\n", "\r\n")
    assert check(text.encode(encoding)) == check(load("macs.json"))


def test_hash_cases_reach_the_backend_unless_counted_as_reference_only(check):
    class Broken(ReferenceBackend):
        def chain(self, hashes, count):
            return bytes(hashes.seed.adapter.width * count)

    honest, broken = check(load("primitives.json")), check(load("primitives.json"), Broken())
    assert len(broken.failures) == passed(honest) == 70
