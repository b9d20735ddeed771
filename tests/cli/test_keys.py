"""`keygen`, `inspect`, `rekey` and `relabel`, and keys that come from elsewhere."""

import os
import re
import shutil
import stat
from base64 import b64encode
from pathlib import Path

import pytest
from click.testing import CliRunner
from commands import fails, run, succeeds
from promises import PLAINTEXT, RELEASED

import itbref
from itbref._keyfile.profiles import PROFILES
from itbref.cli import main


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def keygen(options):
    """Write `key`, and return the warnings."""
    result = run(f"keygen {options} -o key")
    assert (result.returncode, result.stdout) == (0, b"")
    return result.stderr.decode().splitlines()


def inspected(arguments="key"):
    lines = succeeds(f"inspect {arguments}").decode().splitlines()
    return {name: value.strip() for name, value in (line.split(":", 1) for line in lines)}


@pytest.mark.parametrize("profile", [name for name in PROFILES if not name.startswith("blob")])
def test_each_profile_round_trips_a_file(profile):
    keygen(f"--profile {profile}")
    Path("plain").write_bytes(data := os.urandom(100_000))
    succeeds("encrypt -k key -o sealed plain")
    succeeds("decrypt -k key -o opened sealed")
    assert Path("opened").read_bytes() == data
    assert data[:16] not in Path("sealed").read_bytes()


def test_the_thirteenth_profile_only_holds_keys():
    assert keygen("--profile blob-triple-mac-v1") == []
    assert "blob-only" in fails("encrypt -k key", b"data")
    assert "blob-only" in fails("decrypt -k key", b"data")


@pytest.mark.parametrize(
    ("options", "subject"),
    [
        ("--revision interlocked", "the interlocked revision's MAC"),
        ("--revision locksoup", "locksoup is"),
        ("--primitive aesitb128", "aesitb128 is not a PRF"),
        ("--mac none", "with no MAC"),
        ("--wrapper none", "with no wrapper"),
    ],
)
def test_a_weak_choice_gets_one_line(options, subject):
    (warning,) = keygen(options)
    assert warning.startswith(f"Warning: {subject}")


def test_options_show_in_inspect_and_no_secret_does():
    names = "blake3,blake2s,chacha20,areion256,BLAKE3,blake3,blake3,blake2b256"
    options = "--key-bits 768 --nonce-bits 128 --mac NONE --chunk-size 99 --barrier-fill 4"
    keygen(f"--revision interlocked --primitive {names} {options}")
    check = itbref.Key.load("key").fingerprint
    assert succeeds("inspect key").decode().splitlines() == [
        "revision:       interlocked",
        f"label:          itbref-interlocked-{check}",
        f"fingerprint:    {check}",
        "checked:        yes",
        "mode:           streaming-noaead",
        "primitive:      noise=blake3, lock=blake2s, data1=chacha20, data2=areion256, data3=blake3,"
        " start1=blake3, start2=blake3, start3=blake2b256",
        "key bits:       768",
        "nonce bits:     128",
        "mac:            none",
        "chunk size:     99",
        "barrier fill:   4",
        "interlock:      48",
        "wrapper:        blake3",
        "parallax:       off",
    ]


@pytest.mark.parametrize(
    ("options", "shown"),
    [
        (
            "--container-mode 3 --interlock 168 --drbg csprng --tag-stub 40 --mode singlemsg-mac",
            {
                "container mode": "3",
                "interlock": "168",
                "drbg": "csprng",
                "tag stub": "40",
                "mode": "singlemsg-mac",
            },
        ),
        (
            "--wrapper BLAKE3 --palette areion256,blake2s,SipHash24 --segment 11",
            {"wrapper": "blake3", "parallax": "areion256, blake2s, siphash24", "segment": "11"},
        ),
        (
            "--profile singlemsg-triple-mac-v1 --wrapper none --palette none --key-bits 512",
            {"mode": "singlemsg-mac", "wrapper": "off", "parallax": "off", "key bits": "512"},
        ),
        ("--revision locksoup --no-lock-seed", {"lock seed": "none", "interlock": "24"}),
    ],
    ids=range(4),
)
def test_every_other_parameter_has_a_flag(options, shown):
    keygen(options)
    assert shown.items() <= inspected().items()
    assert succeeds("decrypt -k key", succeeds("encrypt -k key", b"data")) == b"data"


def test_a_foreign_label_is_taken_for_frozen_and_stays_text():
    key = itbref.Key.generate(revision="interlocked")
    Path("key").write_text(key.to_json().replace(key.label, r"a\u001b[2J\nb"))
    wire = itbref.Cipher(key).encrypt(b"data")
    assert "read as frozen; for a file of another, use --revision" in fails("decrypt -k key", wire)
    assert succeeds("decrypt -k key --revision interlocked", wire) == b"data"
    assert inspected()["revision"].startswith("frozen (assumed")
    assert inspected("--revision interlocked key")["revision"] == "interlocked"
    assert inspected()["label"] == r"a\x1b[2J\nb"


def test_rekey_writes_a_new_file_and_says_what_the_old_one_is_for():
    keygen("--profile streaming-aead-triple-mac-v1")
    old, wire = Path("key").read_bytes(), succeeds("encrypt -k key", b"some data")

    result = run("rekey key -o new")
    assert (result.returncode, result.stdout) == (0, b"")
    (notice,) = result.stderr.decode().splitlines()
    assert "files made under the old masters need the old key" in notice
    assert Path("key").read_bytes() == old != Path("new").read_bytes()
    assert stat.S_IMODE(Path("new").stat().st_mode) == 0o600
    assert "cannot decrypt" in fails("decrypt -k new", wire)
    assert succeeds("decrypt -k key", wire) == b"some data"


def test_rekey_refuses_parallax_with_no_wrapper():
    assert "make a new key instead" in fails(["rekey", RELEASED / "parallax.key", "-o", "new"])
    assert not Path("new").exists()


def test_relabel_gives_an_old_key_a_check_and_keeps_its_fingerprint():
    shutil.copy(RELEASED / "interlocked.key", "key")
    before, result = inspected(), run("relabel key -o new")
    check = before["fingerprint"]
    assert (result.returncode, before["checked"][:2]) == (0, "no")
    assert result.stderr.decode() == f"Revision interlocked, fingerprint {check}.\n"
    assert inspected("new") == before | {"label": f"itbref-interlocked-{check}", "checked": "yes"}
    assert succeeds(["decrypt", "-k", "new", RELEASED / "interlocked.itb"]) == PLAINTEXT
    assert stat.S_IMODE(Path("new").stat().st_mode) == 0o600
    assert "never overwritten" in fails("relabel key -o new")


def test_a_changed_key_is_refused_with_a_remedy_that_works():
    key = itbref.Key.generate(chunk_size=1000)
    Path("KEY").write_text(key.to_json().replace('"chunk":1000', '"chunk":2000'))
    message = fails("encrypt -k KEY -o wire", b"data")
    assert fails("relabel KEY -o NEW") == message
    assert sorted(map(str, Path().iterdir())) == ["KEY"]
    assert run(re.findall("`itbref (.*?)`", message)[0]).returncode == 0
    assert itbref.Key.load("NEW").chunk_size == 2000
    assert succeeds("decrypt -k NEW", itbref.Cipher(key).encrypt(b"data")) == b"data"


MASTERS = [bytes(range(32 * i, 32 * i + 32)) for i in range(8)]
LINES = [master.hex() for master in MASTERS]


def derive(lines, options="--primitive blake3", ending="\n", encoding="utf-8"):
    Path("masters").write_bytes(ending.join(lines).encode(encoding))
    return CliRunner().invoke(main, f"keygen --masters masters {options} -o key".split())


def test_keygen_derives_the_librarys_key_from_a_file_or_a_pipe():
    profile = "streaming-aead-triple-mac-mixed-v1"
    expected = itbref.Key.derive(MASTERS, profile=profile, nonce_bits=256).to_json()
    options = f"--profile {profile} --nonce-bits 256"
    result = derive(LINES, options)
    assert (result.exit_code, result.output, Path("key").read_text()) == (0, "", expected)
    assert stat.S_IMODE(Path("key").stat().st_mode) == 0o600
    piped = succeeds(f"keygen --masters - {options} -o -", Path("masters").read_bytes())
    assert piped.decode() == expected
    assert "is also the file of masters" in fails("keygen --masters masters -o masters")


@pytest.mark.parametrize(
    ("lines", "ending", "encoding"),
    [
        ([*LINES, ""], "\r\n", "utf-8-sig"),
        (LINES, "\r\n", "utf-16"),
        (LINES, "\r", "utf-16-be"),
        (["# für uns", "", *(f"\t{line.upper()}\xa0 # one" for line in LINES)], "\n\n", "utf-8"),
        (["# für uns", *(f"0x{line}" for line in LINES)], "\n", "cp1252"),
    ],
    ids=range(5),
)
def test_a_file_of_masters_as_editors_save_it(lines, ending, encoding):
    assert derive(lines, ending=ending, encoding=encoding).exit_code == 0
    assert itbref.Key.load("key") == itbref.Key.derive(MASTERS, primitive="blake3")


def test_a_file_may_give_the_masters_of_the_layers():
    pm, wm, profile = b"p" * 32, b"w" * 40, "singlemsg-triple-mac-mixed-v1"
    derive([f"wm = {wm.hex()}", *LINES, f"PM:{pm.hex()}"], f"--profile {profile}")
    expected = itbref.Key.derive(MASTERS, profile=profile, parallax_master=pm, wrapper_master=wm)
    assert itbref.Key.load("key") == expected


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ([], "there must be 8 masters, one for each seed, and not 0"),
        (LINES[:7], "and not 7"),
        ([*LINES[:7], LINES[7][:-2]], "master 8 of 8 (start3) must have 32 to 128 bytes"),
        ([*LINES[:7], LINES[7][:-1]], "line 8: has an odd number"),
        ([*LINES[:7], LINES[0]], "must differ in their first 32 bytes"),
        ([f"0{i} {line}" for i, line in enumerate(LINES)], "line 1: must be one master"),
        (["", ",".join(LINES)], "line 2: must be one master"),
        ([b64encode(master).decode() for master in MASTERS], "in hexadecimal"),
        ([*LINES, f"wm={LINES[0]}", f"wm={LINES[1]}"], "line 10: wm appears twice"),
        ([*LINES, f"pm={LINES[0]}"], "a parallax master is given, but that layer is off"),
        ([*LINES, "#" * 2**16], "larger than 65536 bytes"),
    ],
    ids=range(11),
)
def test_a_bad_file_of_masters_is_named_and_not_quoted(lines, cause):
    result = derive(lines)
    assert (result.exit_code, Path("key").exists()) == (1, False)
    assert result.output.startswith("Error: masters: ")
    assert cause in result.output
    assert not re.search(r"\w{12}", result.output)


@pytest.mark.parametrize("option", ["--revision locksoup", "--key-bits 100"])
def test_a_wrong_setting_is_no_fault_of_the_masters(option):
    result = derive(LINES, option)
    assert result.exit_code == 2
    assert f"Error: {option.split()[0][2:]} " in result.output


@pytest.mark.parametrize("given", [LINES[:1], LINES, [",".join(LINES)], ["\n".join(LINES)]])
def test_masters_are_not_taken_from_the_command_line(given):
    result = CliRunner().invoke(main, ["keygen", "-o", "key", "--masters", *given])
    assert result.exit_code in (1, 2)
    assert not Path("key").exists()
    assert "not shown" in result.output
    assert not re.search("[0-9a-f]{8}", result.output)
