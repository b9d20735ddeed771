"""The cipher's commands, and the general ones."""

import json
import re
import stat
from pathlib import Path

import pytest
from commands import DATA, fails, run, snapshot, succeeds
from machines import ROOT

import itbref

pytestmark = pytest.mark.usefixtures("folder")


def test_keygen_then_a_round_trip_through_files():
    assert succeeds("keygen -o new.key") == b""
    assert succeeds("encrypt -k new.key -o sealed plain") == b""
    assert succeeds("decrypt -k new.key -o opened sealed") == b""
    assert Path("opened").read_bytes() == DATA
    assert {stat.S_IMODE(Path(name).stat().st_mode) for name in ("new.key", "opened")} == {0o600}


@pytest.mark.parametrize("data", [b"", DATA], ids=["empty", "several records"])
def test_a_round_trip_through_pipes_across_backends(data):
    wire = succeeds("encrypt -k key", data, ITBREF_BACKEND="reference")
    assert succeeds("decrypt -k key -", wire) == data


def test_desync_is_a_flag_on_both_commands():
    wire = succeeds("encrypt -k key --no-desync plain")
    assert succeeds("decrypt -k key --no-desync", wire) == DATA
    assert "(failed)" in fails("decrypt -k key", wire)

    itbref.Key.generate(revision="interlocked").save("older")
    result = run("encrypt -k older --no-desync -o out plain")
    assert (result.returncode, Path("out").exists()) == (2, False)
    assert b"cannot be turned off in interlocked" in result.stderr


def test_a_locksoup_message_has_a_limit():
    itbref.Key.generate(revision="locksoup").save("older")
    assert succeeds("decrypt -k older", succeeds("encrypt -k older plain")) == DATA
    before = snapshot()
    assert "64 MiB" in fails("encrypt -k older -o wire", bytes(2**26 + 1))
    assert snapshot() == before


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("encrypt plain", "--key"),
        ("keygen --primitive md5 -o k", "must be one of aesitb128, "),
        ("keygen --key-bits 768 -o k", "key-bits must be one of 512, 1024, 1536, 2048"),
        ("keygen --mac crc -o k", "hmac-blake3"),
        ("keygen --profile fast -o k", "singlemsg-triple-mac-v1"),
        ("keygen --palette blake3,blake3 -o k", "palette must name 3 to 255"),
        ("keygen --segment 17 -o k", "segment needs a palette"),
        ("keygen --interlock 168 --primitive blake3 -o k", "width 512"),
        ("keygen --revision locksoup --container-mode 2 -o k", "container-mode does not exist in"),
    ],
)
def test_wrong_usage_exits_with_2(line, message):
    result = run(line)
    assert result.returncode == 2
    assert message in result.stderr.decode()
    assert not Path("k").exists()


def test_backends():
    lines = succeeds("backends", ITBREF_DISABLE_CPU_FEATURES="aes").decode().splitlines()
    assert [line.split(",")[0].split(":")[0] for line in lines] == [
        "CPU",
        "reference  usable",
        "portable   usable",
        "aesni      not usable",
        "avx2       not usable",
        "avx512bw   not usable",
        "avx512     not usable",
        "neon       not usable",
        "Selected",
    ]
    assert lines[-1] == "Selected: portable"
    assert "usable here: reference, portable" in fails("encrypt -k key", ITBREF_BACKEND="sse9")


def test_vectors_check_defaults_to_the_installed_vectors():
    lines = succeeds("vectors check", ITBREF_BACKEND="portable").decode().splitlines()
    assert lines[0] == "Backend: portable, tier base"
    total = 1 + len(list((ROOT / "vectors").rglob("*.json")))
    assert lines[total].startswith("Total: ")
    assert all(" passed, 0 failed" in line for line in lines[1 : total + 1])
    assert lines[-1].startswith("Verdict: incomplete.")


def test_vectors_check_names_each_failure_and_goes_on():
    document = json.loads((ROOT / "vectors/macs.json").read_bytes())
    document["cases"][0] |= {"id": "first\x1b[0m", "tag": "00" * 32}
    document["cases"][5]["tag"] = "00" * 32
    Path("macs.json").write_text(json.dumps(document))
    Path("empty").mkdir()

    result = run(["vectors", "check", "missing", "empty", "macs.json"])
    assert result.returncode == 1
    failures = [line for line in result.stdout.decode().splitlines() if line.startswith("FAILED")]
    assert [re.sub(": [0-9a-f]{16}, where .*", "", line) for line in failures] == [
        "FAILED missing: No such file or directory",
        "FAILED empty: the folder holds no .json file",
        r"FAILED macs.json: first\x1b[0m: tag differs from byte 0",
        f"FAILED macs.json: {document['cases'][5]['id']}: tag differs from byte 0",
    ]
    assert b"macs.json: 0 passed, 2 failed, 32 not examined" in result.stdout


def test_vectors_write_leaves_other_files_alone(monkeypatch):
    from click.testing import CliRunner

    from itbref._vectors import write
    from itbref.cli import main

    monkeypatch.setattr(write, "FILES", {"macs.json": write.FILES["macs.json"]})  # a quick one
    Path("upstream").mkdir()
    Path("upstream/macs.json").write_bytes(b"theirs")
    before = snapshot()
    assert CliRunner().invoke(main, ["vectors", "write", "."]).exit_code == 0
    assert snapshot() == before | {"macs.json": (ROOT / "vectors/macs.json").read_bytes()}
    assert Path("upstream/macs.json").read_bytes() == b"theirs"
