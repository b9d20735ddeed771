"""Installing in each way that users do. Only `tox -e packaging` runs these, which download."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PYTHONS = [sys.executable, *shlex.split(os.environ.get("ITBREF_TEST_PYTHONS", ""))]

# Some of every group, on a hash that is quick in Python.
PROPERTIES = ["*/*blake3", "cobs", "noise", "puzzle"]


def run(*command, cwd=None, **variables):
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONPATH"} | variables
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    """The working tree as one commit, so without whatever git ignores."""
    folder = tmp_path_factory.mktemp("repository")
    git = ["git", f"--git-dir={folder}/.git", f"--work-tree={ROOT}"]
    run("git", "init", folder)
    run(*git, "add", "--all", cwd=ROOT)
    run(*git, "-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-m", "All")
    run("git", "checkout", ".", cwd=folder)
    return folder


@pytest.fixture(scope="session")
def built(repository, tmp_path_factory):
    """The sdist, and the wheel that `build` makes from it."""
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--outdir", folder, repository)
    (sdist,), (wheel,) = folder.glob("*.tar.gz"), folder.glob("*.whl")
    return sdist, wheel


@pytest.fixture(params=PYTHONS, ids=lambda python: run(python, "-V").stdout.strip())
def venv(request, tmp_path, monkeypatch):
    """The programs of a new environment, with an empty folder to work in."""
    monkeypatch.chdir(tmp_path)
    run(request.param, "-m", "venv", "venv")
    yield tmp_path / "venv/bin"
    shutil.rmtree(tmp_path / "venv")


def round_trip(itbref, size):
    """Return what the three commands wrote to standard error."""
    Path("plain").write_bytes(os.urandom(size))
    lines = "keygen -o key", "encrypt -k key -o wire plain", "decrypt -k key -o back wire"
    said = [run(itbref, *line.split()).stderr for line in lines]
    assert Path("back").read_bytes() == Path("plain").read_bytes()
    return said


def check_native(itbref):
    assert "portable   usable" in run(itbref, "backends").stdout
    assert round_trip(itbref, 5_000_000) == ["", "", ""]
    assert re.search(r"Total: [1-9]\d* passed, 0 failed", run(itbref, "vectors", "check").stdout)


def test_the_wheel_is_abi3_and_typed_and_carries_the_vectors(built):
    _, wheel = built
    with zipfile.ZipFile(wheel) as archive:
        names = set(archive.namelist())
    vectors = {f"itbref/{path.relative_to(ROOT)}" for path in ROOT.glob("vectors/**/*.json")}
    assert "-cp311-abi3-" in wheel.name
    assert vectors
    assert {"itbref/py.typed", "itbref/_kernels.abi3.so", *vectors} <= names
    assert all(name.startswith("itbref") for name in names)


def test_from_the_wheel(venv, built):
    sdist, wheel = built
    itbref = venv / "itbref"
    if "free-threading" in run(venv / "python", "-VV").stdout:  # It has no stable ABI.
        run(venv / "pip", "wheel", "--no-deps", sdist)
        (wheel,) = Path.cwd().glob("*.whl")
    run(venv / "pip", "install", wheel)
    check_native(itbref)
    assert "lanes" in run(itbref, "trace", "-m", "hello").stdout
    assert "present" in run(itbref, "audit").stdout
    assert run(itbref, "puzzle", "calibrate", "--seconds", "0.01").stdout

    run(venv / "pip", "install", f"{wheel}[check]", "pytest")
    # How a writer learns that an exception or a finalizer closes it depends on the interpreter.
    closings = ["-k", "exception or handler or never_closed or dropped or stack"]
    alone = ["--noconftest", "-p", "no:cacheprovider"]
    run(venv / "pytest", *alone, *closings, ROOT / "tests/api/test_half_files.py")
    run(itbref, "crosscheck", "--examples", "2", *(f"--only={each}" for each in PROPERTIES))
    port = shlex.join([str(venv / "python"), str(ROOT / "docs/examples/port.py")])
    run(itbref, "crosscheck", "--exec", port, "--only", "cobs")

    run(venv / "pip", "install", f"{wheel}[bench]")
    run(itbref, "trace", "-m", "hello", "--png", "container.png")
    assert Path("container.png").read_bytes().startswith(b"\x89PNG")


def test_from_git(venv, repository):
    # The wheel's test has the full build, which takes several times as long.
    run(venv / "pip", "install", f"git+{repository.as_uri()}", CFLAGS="-O2 -DITB_QUICK_BUILD")
    check_native(venv / "itbref")


FROZEN_PROGRAM = """
import itbref, itbref.puzzles as puzzles
key = itbref.Key.generate(mac="kmac256", container_mode=3, wrapper="aescmac")
cipher, gate = itbref.Cipher(key), puzzles.Gate(b"service", store=puzzles.SqliteStore("replays"))
puzzles.RedisStore("unix:///never/used")
assert cipher.decrypt(cipher.encrypt(bytes(10**6))) == bytes(10**6)
with cipher.open("wire", "wb") as file:
    file.write(b"hello")
with cipher.open("wire") as file:
    assert file.read() == b"hello"
gate.verify(puzzles.solve(gate.issue(b"", "msr"), b"service"), b"")
print(cipher.backend)
"""


def test_frozen_by_pyinstaller(built, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run(sys.executable, "-m", "venv", "venv")
    run("venv/bin/pip", "install", f"{built[1]}[redis]", "pyinstaller")
    Path("program.py").write_text(FROZEN_PROGRAM)
    run("venv/bin/pyinstaller", "program.py")
    frozen = run("dist/program/program")
    assert (frozen.stdout, frozen.stderr) == (run("venv/bin/python", "program.py").stdout, "")
    assert frozen.stdout != "reference\n"


def test_with_no_compiler(venv, built):
    sdist, wheel = built
    with zipfile.ZipFile(wheel) as archive:  # A dependency may have no wheel for this Python.
        metadata = archive.read(next(n for n in archive.namelist() if n.endswith("/METADATA")))
    run(venv / "pip", "install", *re.findall(r"(?m)^Requires-Dist: ([^;\n]*)$", metadata.decode()))
    run(venv / "pip", "install", "--no-cache-dir", sdist, PATH=str(venv), CC="absent-compiler")
    listed = run(venv / "itbref", "backends")
    assert listed.stdout.endswith("Selected: reference\n")
    assert "without a working C compiler" in listed.stdout
    for warning in (listed.stderr, *round_trip(venv / "itbref", 500)[1:]):
        assert warning.startswith("Warning: only the slow reference backend is usable")
        assert "without a working C compiler" in warning
