"""`vectors check` calls nothing passed that it has not read: no field, and no file."""

import json
import os
from functools import cache
from pathlib import Path

import pytest
from commands import run
from fake_ports import FakePort
from machines import ROOT
from reports import sound

from itbref._vectors import check_file, survey
from itbref.backend.selection import select

VECTORS = ROOT / "vectors"
MACS = (VECTORS / "macs.json").read_text("utf-8")


@pytest.fixture(autouse=True)
def _in_a_new_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


@cache
def load(name):
    return json.loads((VECTORS / name).read_bytes())


def check(document, port=None):
    Path("v.json").write_text(document if isinstance(document, str) else json.dumps(document))
    return check_file(Path("v.json"), select(), port)


def with_cases(name, list_name, cases):
    heading = {field: value for field, value in load(name).items() if not isinstance(value, list)}
    return heading | {list_name: cases}


def changed(name, case_id, without=(), **fields):
    (case,) = [case for case in load(name)["cases"] if case["id"] == case_id]
    case = {field: value for field, value in case.items() if field not in without}
    return with_cases(name, "cases", [case | fields])


def objects(value):
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from objects(item)


def with_a_stray_field(case):
    """Yield a copy for each object in the case, at any depth."""
    for each in objects(case):
        each["stray"] = "00"
        yield json.loads(json.dumps(case))
        del each["stray"]


@pytest.mark.parametrize("name", [path.name for path in sorted(VECTORS.glob("*.json"))])
def test_an_unknown_field_fails_every_kind_of_case_at_any_depth(name):
    for list_name, cases in load(name).items():
        if isinstance(cases, list):
            kinds = {
                (case.get("op"), case.get("kind"), case.get("result"), "trace" in case): case
                for case in sorted(cases, key=lambda case: -len(str(case)))
                if not case.get("slow") and case.get("tries", 0) < 1000
            }
            bad = [copy for case in kinds.values() for copy in with_a_stray_field(case)]
            report = check(with_cases(name, list_name, bad))
            assert (sound(report), len(report.failures)) == (0, len(bad))


def test_an_unknown_field_fails_a_saved_call_at_any_depth():
    hashes = {"revision": "frozen", "primitive": "siphash24", "components": 64 * "01"}
    hashes |= {"hash_key": "", "head": "", "tail": 16 * "00", "first": 0}
    region = {"path": [], "noise": hashes, "data": hashes | {}, "folds_noise": True}
    arguments = {"container": "", "regions": [region]}
    good = {"stage": "extract", "arguments": arguments, "result": [""]}
    Path("v.json").write_text(
        json.dumps({"schema": "itbref-calls/1", "cases": [good, *with_a_stray_field(good)]})
    )
    report = check_file(Path("v.json"), select("reference"))
    assert (sound(report), len(report.failures)) == (1, 5)


TRIPLE, SESSION = "itb-triple.json", "itb-session.json"


@pytest.mark.parametrize(
    ("document", "complaint"),
    [
        (changed(TRIPLE, "message", ["random_seed"], random_sed="00"), "field 'random_sed'"),
        (
            changed(TRIPLE, "barrier-fill", ["barrier_fill"], fill=4),
            "; unknown field 'fill'",
        ),
        (changed(TRIPLE, "message", error="mac"), "field 'error'"),
        (changed(TRIPLE, "message", random_fill="00"), "field 'random_fill'"),
        (changed(TRIPLE, "message", key_bits=1024), "no seed has 1024 bits"),
        (changed(TRIPLE, "message", wire_sha256="00"), "field 'wire_sha256'"),
        (changed(TRIPLE, "message", trace={"SIDE": 1, "side": 25}), "trace field 'SIDE'"),
        (changed(TRIPLE, "stream-no-mac", mac=""), "mac must be an object"),
        (changed(TRIPLE, "trailing-byte", lenient="false"), "lenient must be true or false"),
        (changed(TRIPLE, "trailing-byte", plaintext="00"), "plaintext differs"),
        (changed(TRIPLE, "pixel-changed", plaintext="00"), "plaintext differs"),
        (changed(TRIPLE, "pixel-changed", ["error"], eror="truncated"), "field 'eror'"),
        (changed(TRIPLE, "equal-seeds", random_seed="00"), "field 'random_seed'"),
        (changed(TRIPLE, "equal-seeds", wire="xyz"), "not a string of hexadecimal"),
        (changed(TRIPLE, "equal-seeds", error="bad_config"), "the error is bad_key"),
        (changed(SESSION, "keystream-blake3-0", length=7), "length differs"),
        (changed(SESSION, "parallax-refuse-cut-body", plaintext="00"), "field 'plaintext'"),
        (changed(SESSION, "parallax-refuse-cut-body", refused="no"), "must be true or false"),
        (changed("minimalt.json", "verify-w9", reason="replay"), "field 'reason'"),
        (changed("minimalt.json", "verify-w9-at-expiry", replay_id="00"), "field 'replay_id'"),
        (changed("minimalt.json", "verify-w9-at-expiry", secrets={"07": 32 * "00"}), "secrets.07"),
        (with_cases("msr.json", "primes", [load("msr.json")["primes"][0] | {"k": 1}]), "field 'k'"),
        (load("macs.json") | {"Cases": {"tag": "00"}}, "unknown field 'Cases'"),
        (load("macs.json") | {"revision": "thawed"}, "unknown revision"),
        (MACS.replace('"cases"', '"cases": [{"tag": "00"}], "cases"'), "'cases' appears twice"),
        (MACS.replace('"tag"', '"tag": "00", "tag"', 1), "twice in the case kmac256-len0"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 50 else "",
)
def test_no_field_goes_unread(document, complaint):
    (failure,) = check(document).failures
    assert complaint in failure


def test_descriptions_are_known_fields():
    described = changed(TRIPLE, "message", note="a", made_by="b", slow=True)
    assert check(described | {"description": "c", "note": "d"}).failures == []


def test_a_port_does_not_let_the_fields_pass_that_it_is_not_asked_for():
    assert check(changed("minimalt.json", "solve-w8"), FakePort()).failures == []
    (failure,) = check(changed("minimalt.json", "solve-w8", tries=10**6), FakePort()).failures
    assert "tries differs" in failure


def printed(path):
    result = run(["vectors", "check", path])
    assert result.stderr == b""
    lines = result.stdout.decode().splitlines()
    total = next(number for number, line in enumerate(lines) if line.startswith("Total: "))
    assert len(lines) < total + 100
    return result.returncode, lines[1 : total + 1]


@pytest.mark.parametrize(
    "change",
    [
        {"cases": [7] * 200_000},
        {"cases": [{"id": "\0" * 10**5, "mac": "x" * 10**5, "y" * 10**5: 1}] * 30},
        {"schema": "x" * 10**6},
        dict.fromkeys(map(str, range(10**5)), 0),
    ],
    ids=["many cases", "long fields", "long schema", "many fields"],
)
def test_a_failing_file_prints_little(change):
    Path("v.json").write_text(json.dumps(load("macs.json") | change))
    status, lines = printed("v.json")
    assert status == 1
    assert len(lines) <= 23
    assert max(map(len, lines)) < 600
    assert ("the rest not examined" in lines[-2]) == (" 1000 failed" in lines[-2])


def test_a_folder_is_checked_in_any_letter_case_and_the_rest_is_named():
    for folder in ("all/sub.json", "linked"):
        Path(folder).mkdir(parents=True)
    for name in ("all/a.json", "all/sub.json/c.Json", "linked/d.json", "all/e.json.bak"):
        Path(name).write_text(MACS)
    Path("all/B.JSON").write_text(json.dumps(changed("macs.json", "kmac256-len0", tag="00")))
    Path("all/link").symlink_to("../linked")
    Path("all/loop").symlink_to(".")
    Path("all/lost.json").symlink_to("nowhere")
    os.mkfifo("all/pipe.json")
    both = load("macs.json")["cases"][0]["tag"][:16] + ", where the case has 00"
    counts = "0 passed, 0 failed, 34 not examined"
    assert printed("all") == (
        1,
        [
            f"FAILED all/B.JSON: kmac256-len0: tag differs from byte 0: {both} [Frozen 4]",
            "all/B.JSON: 0 passed, 1 failed",
            f"all/a.json: {counts}",
            f"all/link/d.json: {counts}",
            "FAILED all/lost.json: No such file or directory",
            "all/lost.json: 0 passed, 1 failed",
            f"all/sub.json/c.Json: {counts}",
            "Not examined (not a .json file): all/e.json.bak",
            "Not examined (not a .json file): all/pipe.json",
            "Total: 0 passed, 2 failed, 102 not examined; other files not examined: 2",
        ],
    )


def test_a_folder_that_cannot_be_read_fails(monkeypatch):
    def unless_shut(list_folder):
        def listing(path):  # Permissions would not stop root.
            if Path(path).name == "shut":
                raise PermissionError(13, "Permission denied", path)
            return list_folder(path)

        return listing

    Path("all/shut").mkdir(parents=True)
    Path("all/a.json").write_text(MACS)
    monkeypatch.setattr(os, "scandir", unless_shut(os.scandir))
    monkeypatch.setattr(Path, "iterdir", unless_shut(Path.iterdir))
    reports = [check_file(path, select()) for path in survey(Path("all"))[0]]
    assert [report.failures for report in reports] == [[], ["Permission denied"]]
