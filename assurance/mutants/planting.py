"""What both tables of faults share."""

import tomllib
from pathlib import Path
from typing import Any


def read_table(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(name).read_text("utf-8"))


def replace_once(fault: str, file: Path, old: str, new: str) -> str:
    """Return the file's text, with `new` in the one place that has `old`."""
    text = file.read_text("utf-8")
    if text.count(old) != 1:
        raise SystemExit(f"{fault}: {file.name} has `old` {text.count(old)} times")
    return text.replace(old, new)
