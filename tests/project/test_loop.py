"""docs/loop.md, followed in a copy of the tree: each slip is reported as what it is."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest
from machines import ROOT, on_avx2

from itbref.backend.selection import tier

pytestmark = pytest.mark.thorough

PAGE = (ROOT / "docs/loop.md").read_text("utf-8")
PYTHON = ".tox/kernels/bin/python"

BUILD, KEEP, CHECK, REPLAY, TIME = re.findall(r"(?m)^(?:tox|cp itbref|\.tox).*", PAGE)
LOAD = "(u8v)load(bytes) == 0"


def follow(tree, line):
    """Run a line of the page, with this Python in place of the one that tox would make."""
    line = line.replace("tox -e kernels --", f"{PYTHON} rebuild.py")
    line = line.replace(PYTHON, shlex.quote(sys.executable))
    environment = os.environ | {"CFLAGS": "-DITB_QUICK_BUILD", "PYTHONDONTWRITEBYTECODE": "1"}
    environment.pop("PYTHONPATH", None)
    return subprocess.run(
        ["sh", "-c", line], cwd=tree, env=environment, capture_output=True, text=True, timeout=900
    )


@contextmanager
def edited(tree, name, old, new):
    path = tree / "backends" / name
    text = path.read_text("utf-8")
    assert text.count(old) == 1
    path.write_text(text.replace(old, new), "utf-8")
    try:
        yield
    finally:
        path.write_text(text, "utf-8")


def fails_and_replays(tree, line, stage, problem, where=""):
    """Return the printed line, once it has failed again, and has with no backend named too."""
    before = set(tree.iterdir())
    result = follow(tree, f"{line} --seed 1")
    assert result.returncode == 1
    assert re.search(f"FAILED: avx2 fails at stage {stage}: .*{problem}{where}", result.stdout)
    (saved,) = set(tree.iterdir()) - before
    (case,) = json.loads(saved.read_text("utf-8"))["cases"]
    assert (case["threads"], case["misalignment"]) == (1, 0), "these are drawn, and then shrunk"

    printed = re.search(r"To replay it: itbref (.*)", result.stdout)[1]
    replays = [f"{PYTHON} -m itbref {each}" for each in (printed, printed.replace("avx2", "auto"))]
    for replay in replays:
        again = follow(tree, replay)
        assert again.returncode == 1
        assert re.search(f"FAILED {saved.name}: .*{problem}", again.stdout)
    return replays[0]


@on_avx2
def test_the_loop(tmp_path):
    tree = tmp_path / "tree"
    unwanted = shutil.ignore_patterns(".*", "build", "*.so", "*.egg-info", "__pycache__", "tests")
    shutil.copytree(ROOT, tree, ignore=unwanted)

    first = follow(tree, BUILD)
    assert first.returncode == 0, first
    assert "Examined: avx2 (tier" in first.stdout
    assert "Not examined: portable" in first.stdout
    assert follow(tree, KEEP).returncode == 0

    with edited(tree, "isa/partition_bytes.h", "*unchosen = high;", "*unchosen = high"):
        result = follow(tree, CHECK)
    assert (result.returncode, result.stdout) == (1, "")
    assert re.search(r"partition_bytes\.h:\d+:\d+: error", result.stderr)
    assert "did not compile, so nothing was checked" in result.stderr

    with edited(tree, "isa/partition_bytes.h", "*unchosen = high;", "*unchosen = high | 1;"):
        lower = r" \(tier avx2(?!.*bmi2)"
        replays = [
            fails_and_replays(
                tree, CHECK, "split", r"differs from byte \d+: \w+, where the case has \w+", lower
            )
        ]
        assert follow(tree, REPLAY).returncode == 1
        if "bmi2" in (top := tier("avx2")).upgrades:
            assert follow(tree, CHECK.replace("avx2", top.spelling)).returncode == 0

    with edited(tree, "isa/avx2.h", LOAD, "(u8v) * (const volatile __m256i *)bytes == 0"):
        replays += [fails_and_replays(tree, BUILD, "cobs_encode", "it crashes.*SIGSEGV")]

    endless = f'({{ while (!bytes[9]) __asm__ volatile(""); {LOAD}; }})'
    with edited(tree, "isa/avx2.h", LOAD, endless):
        replays += [fails_and_replays(tree, f"{BUILD} --timeout 2", "cobs_encode", "it hangs")]

    mended = follow(tree, CHECK)
    assert mended.returncode == 0
    assert "Compiling backends/avx2" not in mended.stderr
    assert [follow(tree, replay).returncode for replay in replays] == [0, 0, 0]

    timed = follow(tree, f"{TIME} --seconds 1")
    assert timed.returncode == 0, timed
    assert "before.so" in timed.stdout
