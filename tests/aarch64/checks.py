"""The tests that only `tox -e neon` runs, since they need the builds that it makes first."""

import os
import re
import subprocess

import pytest
from aarch64 import count
from aarch64.guest import Guest, build
from breadth import MORE_VECTORS, SAME_KERNELS
from machines import DRIVER, ROOT, TIERS

from itbref import Cipher, Key
from itbref._vectors import check_file, survey

PYTHON = os.environ["ITBREF_TEST_PYTHON"]
OWN = [path for path in survey(ROOT / "vectors")[0] if path.name not in SAME_KERNELS]
VECTORS = OWN + [path for given in MORE_VECTORS for path in survey(given)[0]]

each_file = pytest.mark.parametrize("path", VECTORS, ids=lambda p: f"{p.parent.name}/{p.name}")


def itbref(*arguments, stdin=b"", disabled=""):
    """Run the real command in the AArch64 Python."""
    environment = os.environ | {"ITBREF_DISABLE_CPU_FEATURES": disabled}
    command = [PYTHON, "-m", "itbref", *arguments]
    result = subprocess.run(command, input=stdin, capture_output=True, env=environment)
    assert (result.returncode, result.stderr) == (0, b""), result.stdout.decode(errors="replace")
    return result.stdout


def test_every_tier_is_under_test():
    assert list(TIERS) == ["neon-aes+sha2", "neon-sha2", "neon-aes", "neon-base"]


@each_file
def test_vectors_on_each_tier(path, backend):
    assert check_file(path, backend).failures == []


@each_file
def test_vectors_through_the_extension(path):
    first, counts, *_ = itbref("vectors", "check", path).decode().splitlines()
    assert first == "Backend: neon, tier aes+sha2"
    assert re.search(r": ([1-9]\d* passed, 0 failed|0 passed, 0 failed, \d+ not examined)", counts)


@pytest.mark.parametrize("label", TIERS)
def test_files_cross_between_the_architectures(tmp_path, label):
    disabled = ",".join({"aes", "sha2"} - {*TIERS[label].upgrades})
    key, plaintext = Key.generate(), count.MESSAGE * 4  # enough for two threads
    key.save(path := tmp_path / "key")
    wire = itbref("encrypt", "-k", path, stdin=plaintext, disabled=disabled)
    assert Cipher(key).decrypt(wire) == plaintext
    wire = Cipher(key).encrypt(plaintext)
    assert itbref("decrypt", "-k", path, stdin=wire, disabled=disabled) == plaintext


@pytest.mark.parametrize("label", TIERS)
def test_a_tier_executes_just_its_own_optional_instructions(tmp_path, label):
    """Every CPU of qemu's has them all, so a stray one would not fault."""
    with Guest(DRIVER, ["-d", "in_asm", "-D", tmp_path / "log"]) as guest:
        backend = guest.backend(TIERS[label])
        for primitive in ("aesitb128", "aescmac", "areion256", "areion512"):
            wrapper = None if primitive == "aesitb128" else primitive
            Cipher(Key.generate(primitive=primitive, wrapper=wrapper), backend).encrypt(b"data")
        count.search(backend)
    used = set(re.findall(r"(?m)^0x\w+: +\w+ +(aes|sha2)", (tmp_path / "log").read_text()))
    assert used == set(label.removeprefix("neon-").split("+")) - {"base"}


def test_a_build_by_clang(tmp_path):
    build(tmp_path / "driver", compiler="clang --target=aarch64-linux-gnu")
    with Guest(tmp_path / "driver") as guest:
        for path in OWN:
            assert check_file(path, guest.backend(count.FULL)).failures == [], path


def test_counting_blocks_agrees_with_counting_single_instructions(tmp_path):
    def lines_logged(job):
        options = ["-singlestep", "-d", "exec,nochain", "-D", tmp_path / "log"]
        with Guest(DRIVER, options) as guest:
            job(guest.backend(count.FULL))
        return (tmp_path / "log").read_text().count("Trace")

    def job(backend):
        backend.expand(bytes(32), 1000)

    expected = lines_logged(job) - lines_logged(lambda _: None)
    assert count.executed(DRIVER, count.FULL, job) == expected > 10_000
