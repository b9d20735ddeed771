"""`--json`, for `backends` and for `inspect`."""

import json
import re

import pytest
from commands import fails, run, succeeds
from machines import ROOT

from itbref import Key, available_backends

pytestmark = pytest.mark.usefixtures("folder")


def documented(command):
    page = (ROOT / "docs/cli.md").read_text("utf-8").split("## JSON")[1]
    return set(re.findall(r"`(\w+)`", re.search(rf"(?m)^\| `{command}` \|(.*)", page)[1]))


@pytest.mark.parametrize("disabled", ["", "aes"])
def test_backends_says_what_its_text_does(disabled):
    lines = succeeds("backends", ITBREF_DISABLE_CPU_FEATURES=disabled).decode().splitlines()
    report = json.loads(succeeds("backends --json", ITBREF_DISABLE_CPU_FEATURES=disabled))
    assert (lines[0], lines[-1]) == (f"CPU: {report['cpu']}", f"Selected: {report['selected']}")
    for line, entry in zip(lines[1:-1], report["backends"], strict=True):
        state = f"usable, tier {entry['tier']};" if entry["tier"] else "usable, pure Python"
        state = state if entry["usable"] else f"not usable: {entry['reason']}"
        assert line.startswith(f"{entry['name']:11}{state}")
        assert {*report, *entry} == documented("backends")
    usable = tuple(entry["name"] for entry in report["backends"] if entry["usable"])
    assert usable == (("reference", "portable") if disabled else available_backends())


def test_a_failure_prints_no_json():
    result = run("backends --json", ITBREF_BACKEND="abacus")
    assert (result.returncode, result.stdout) == (1, b"")
    assert "not a key file" in fails("inspect --json plain")


@pytest.mark.parametrize(
    "settings",
    [{}, {"revision": "locksoup"}, {"profile": "streaming-aead-triple-mac-v1", "key_bits": 512}],
)
def test_inspect_gives_the_settings_and_no_secret(settings):
    key = Key.generate(**settings)
    key.save("new")
    printed = succeeds("inspect --json new").decode()
    facts = json.loads(printed)
    assert facts.keys() == documented("inspect")
    assert (facts["checked"], facts["revision_assumed"]) == (True, False)
    assert tuple(facts.pop("primitives").values()) == tuple(key.primitives)
    for name in facts.keys() - {"checked", "revision_assumed", "tag_stub"}:
        assert facts[name] == json.loads(json.dumps(getattr(key, name)))
    assert set(re.findall(r"[0-9A-Za-z+/]{16,}", printed)) == {key.fingerprint}


def test_a_label_stays_text():
    blob = json.loads(Key.generate().to_json())
    (holder,) = [part for part in blob.values() if isinstance(part, dict) and "name" in part]
    holder["name"] = label = "a\x1b[2J\x9b\u202e"
    printed = succeeds("inspect --json -", json.dumps(blob).encode()).decode("ascii")
    assert printed.replace("\n", "").isprintable()
    facts = json.loads(printed)
    assert (facts["label"], facts["checked"], facts["revision_assumed"]) == (label, False, True)
