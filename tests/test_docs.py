"""The manual's examples run, and its links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from machines import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def examples(page):
    return re.findall(r"(?s)```(python|sh)\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"))


EXAMPLES = [
    *examples("usage.md"),
    *examples("backends.md"),
    *examples("puzzles.md"),
    *examples("crosscheck.md"),
    *examples("porting.md"),
    *(example for example in examples("../README.md") if ".venv" not in example[1]),
]


@pytest.mark.parametrize(("language", "code"), EXAMPLES, ids=range(len(EXAMPLES)))
def test_examples(tmp_path, language, code):
    (tmp_path / "notes.txt").write_text("notes")
    command = ["sh", "-ec"] if language == "sh" else [sys.executable, "-c"]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "EXAMPLES": str(ROOT / "docs/examples")}
    subprocess.run([*command, code], cwd=tmp_path, env=environment, check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", linked.read_text("utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
