"""The manual's examples run, and its links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from breadth import case
from machines import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def examples(page):
    return re.findall(r"(?s)```(python|sh)\n(.*?)```", page.read_text("utf-8"))


# Each of these takes seconds, and the tests of its command do the same with less.
SLOW = r"(?m)^itbref (audit +#|puzzle calibrate|vectors check --backend|.*--png|.*--only masks)"
SLOW += "|own_backend|^itbref probe --revision"

# Left out are the commands that install, test or benchmark the project itself.
EXAMPLES = [
    case(language, code, id=f"{page.stem}-{number}", quick=not re.search(SLOW, code))
    for page in PAGES
    if page.parent.name != "spec"
    for number, (language, code) in enumerate(examples(page))
    if not re.search(r"\.venv|^tox |\.tox/", code)
]


@pytest.mark.parametrize(("language", "code"), EXAMPLES)
def test_examples(tmp_path, language, code):
    (tmp_path / "notes.txt").write_text("notes")
    (tmp_path / "example").write_text(code)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "EXAMPLES": str(ROOT / "docs/examples")}
    subprocess.run(
        ["sh", "-e", "example"] if language == "sh" else [sys.executable, "example"],
        cwd=tmp_path,
        env=environment,
        check=True,
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", linked.read_text("utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
