"""The two promises: programs written for the last release still run, and its data still opens.

Anything may be added. What is changed on purpose is listed below, with a step in the changelog.
"""

import io
import json
import pickle
import shlex
import sys
from functools import partial
from types import SimpleNamespace

import promises
import pytest
from commands import run
from promises import CLIENT, NOW, PLAINTEXT, RELEASED, SERVICE, itbref, plain, released

from itbref import (
    BackendError,
    Cipher,
    DecryptionError,
    Key,
    available_backends,
    default_backend,
    puzzles,
)
from itbref.audit.catalogue import FINDINGS
from itbref.reference.stages import ReferenceBackend

NAMES, COMMANDS, KEYS, PUZZLES, FACTS = (
    released(f"{name}.json") for name in ("names", "commands", "keys", "puzzles", "facts")
)

# The properties in which a new key differs from the release's, by its name in keys.json.
CHANGED = {name: {"label"} for name in KEYS}
CHANGED |= {name: {"label", "wrapper"} for name in ("default", "interlocked", "parallax", "no-mac")}

# The last field of these two, which only a trace read and no page described, is gone.
WITHDRAWN = dict.fromkeys(
    ("itbref.reference.interlock.Deal", "itbref.reference.pixels.Region"), "workings"
)


def check_parameters(old, new):
    """Every call that fitted `old` must fit `new`, and mean the same."""
    positional = [p[0] for p in old if p[1].startswith("POSITIONAL")]
    assert [p[0] for p in new if p[1].startswith("POSITIONAL")][: len(positional)] == positional
    now = {name: rest for name, *rest in new}
    for name, kind, *default in old:
        new_kind, *new_default = now.pop(name)
        assert new_kind in (kind, "POSITIONAL_OR_KEYWORD"), name
        assert not default or new_default == default, name
    assert [name for name, (kind, *default) in now.items() if not (default or "VAR" in kind)] == []


@pytest.mark.parametrize("name", NAMES)
def test_a_documented_name_works_as_it_did(name):
    old, new = NAMES[name], promises.shape(name)
    assert set(old.get("bases", [])) <= set(new.get("bases", []))
    assert old.get("value") == new.get("value")
    if "parameters" in old:
        kept = [p for p in old["parameters"] if p[0] != WITHDRAWN.get(name)]
        check_parameters(kept, new["parameters"])


def check_option(old, new):
    assert old["values"] == new["values"]
    assert old["required"] >= new["required"]
    assert old["repeatable"] <= new["repeatable"]
    assert set(old["choices"]) <= set(new["choices"] or old["choices"])
    assert old["default"] in (None, new["default"])


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_takes_what_it_took(command):
    old, new = COMMANDS[command], promises.commands()[command]
    for flag, option in old["options"].items():
        check_option(option, new["options"].pop(flag))
    for argument in old["arguments"]:
        check_option(argument, new["arguments"].pop(0))
    assert not any(added["required"] for added in [*new["options"].values(), *new["arguments"]])


def test_the_names_that_commands_take():
    assert set(FACTS["weaknesses"]) <= set(FINDINGS)
    assert set(FACTS["properties"]) <= set(itbref("crosscheck", "--list").split())
    listed = itbref("crosscheck", "--exec", "true", "--list")
    assert set(FACTS["port properties"]) <= set(listed.split())


@pytest.mark.usefixtures("folder")
def test_the_exit_statuses():
    lines = "decrypt -k key wire", "decrypt -k key plain", "decrypt -k key --colour"
    assert [run(line).returncode for line in lines] == [0, 1, 2]


def properties(key, names):
    return plain({name: getattr(key, name) for name in names})


@pytest.mark.parametrize("name", KEYS)
def test_a_key_loads_whole_and_opens_its_file(name, tmp_path):
    path, wire = RELEASED / f"{name}.key", RELEASED / f"{name}.itb"
    key = pickle.loads(pickle.dumps(Key.load(path)))
    assert properties(key, KEYS[name]["properties"]) == KEYS[name]["properties"]
    assert key.to_json() == path.read_text("utf-8")
    assert set(KEYS[name]["inspect"]) <= set(itbref("inspect", path).splitlines())

    cipher = Cipher(key)
    cipher.decrypt_stream(io.BytesIO(wire.read_bytes()), sink := io.BytesIO())
    itbref("decrypt", "-k", path, "-o", tmp_path / "plain", wire)
    assert sink.getvalue() == (tmp_path / "plain").read_bytes() == PLAINTEXT
    assert len(cipher.encrypt(PLAINTEXT)) == wire.stat().st_size
    with pytest.raises(DecryptionError) as refusal:
        cipher.decrypt(wire.read_bytes()[:-1])
    assert refusal.value.reason == "malformed"


@pytest.mark.parametrize("name", KEYS)
def test_a_key_with_upstreams_label_opens_its_file(name):
    blob, revision = released(f"{name}.key"), KEYS[name]["properties"]["revision"]
    blob["p"]["name"] = "itb3-aead-mixed256"
    key = Key.from_json(json.dumps(blob), revision)
    assert Cipher(key).decrypt((RELEASED / f"{name}.itb").read_bytes()) == PLAINTEXT
    assert json.loads(key.to_json()) == blob


@pytest.mark.parametrize("name", KEYS)
def test_the_same_options_make_the_same_kind_of_key(name, tmp_path):
    itbref("keygen", *KEYS[name]["options"].split(), "-o", tmp_path / "key")
    old = KEYS[name]["properties"]
    new = properties(Key.load(tmp_path / "key"), old)
    assert {p for p in old if old[p] != new[p]} == CHANGED[name]


@pytest.mark.parametrize("name", KEYS)
def test_each_property_is_an_argument_of_generate(name):
    old = {p: value for p, value in KEYS[name]["properties"].items() if p != "label"}
    arguments = {"primitive" if p == "primitives" else p: value for p, value in old.items()}
    assert properties(Key.generate(**arguments), old) == old


def message(name, part):
    return bytes.fromhex(PUZZLES[name][part])


class OwnStore:
    """A user's store, with the release's one method."""

    def __init__(self):
        self.ids = set()

    def record(self, replay_id, expires, now, lifetime):
        assert (type(replay_id), now) == (bytes, NOW)
        assert now < expires <= now + lifetime
        is_new = replay_id not in self.ids
        self.ids.add(replay_id)
        return is_new


def own_backend():
    """A user's backend, with the release's stages and no others, that inherits nothing."""
    stages = {name: getattr(ReferenceBackend(), name) for name in FACTS["stages"]}

    def stage(name, *arguments):
        assert len(arguments) == len(NAMES[f"itbref.Backend.{name}"]["parameters"])
        return stages[name](*arguments)

    methods = {name: partial(stage, name) for name in stages}
    return SimpleNamespace(name="own", noise_cipher="chacha20", **methods)


def released_gate(store, backend=None):
    master = puzzles.load_master(RELEASED / "master.json")
    return puzzles.Gate(SERVICE, master, store, mint_bits=130, clock=lambda: NOW, backend=backend)


@pytest.mark.parametrize("own", [False, True])
@pytest.mark.parametrize("name", ["minimalt", "msr", "minted"])
def test_a_solution_is_accepted_once(name, own):
    gate = released_gate(OwnStore(), own_backend()) if own else released_gate(puzzles.MemoryStore())
    item = message(name, "solution"), CLIENT, message(name, "request")
    assert gate.verify(*item) is None
    assert gate.verify_many([item, (b"junk", CLIENT)]) == ["replay", "malformed"]


@pytest.mark.parametrize("name", ["minimalt", "msr"])
def test_a_challenge_has_the_same_solution(name):
    challenge, request = message(name, "challenge"), message(name, "request")
    for backend in (None, own_backend()):
        assert puzzles.solve(challenge, SERVICE, request, backend) == message(name, "solution")
    options = "--service", SERVICE.decode(), "--request", request.decode()
    assert itbref("puzzle", "solve", *options, challenge.hex()).strip() == PUZZLES[name]["solution"]


def test_a_master_gives_the_same_beacons():
    gate = released_gate(puzzles.NoReplayProtection())
    found = {"value": gate.beacon(), "fingerprints": gate.fingerprints(2)}
    assert plain(found) == PUZZLES["beacon"]


def test_a_users_backend_seals_and_opens():
    key = Key.load(RELEASED / "wide.key")
    cipher = Cipher(key, own_backend())
    assert cipher.backend == "own"
    assert cipher.decrypt((RELEASED / "wide.itb").read_bytes()) == PLAINTEXT
    assert Cipher(key).decrypt(cipher.encrypt(PLAINTEXT)) == PLAINTEXT


def test_the_variables(monkeypatch):
    key = Key.load(RELEASED / "wide.key")
    for value in (*available_backends(), "auto", ""):
        monkeypatch.setenv("ITBREF_BACKEND", value)
        meant = value if value in available_backends() else available_backends()[-1]
        assert default_backend() == Cipher(key).backend == meant
        assert Cipher(key, "reference").backend == "reference"
    for name, good in (("BACKEND", "auto"), ("THREADS", "3"), ("DISABLE_CPU_FEATURES", "vaes,sha")):
        monkeypatch.setenv(f"ITBREF_{name}", "abacus")
        with pytest.raises(BackendError):
            Cipher(key)
        monkeypatch.setenv(f"ITBREF_{name}", good)
        assert Cipher(key).backend == available_backends()[-1]
    monkeypatch.setenv("ITBREF_DISABLE_CPU_FEATURES", "avx2")
    assert "avx2" not in available_backends()


@pytest.mark.parametrize("name", FACTS["traces"])
def test_a_trace_is_the_same(name):
    options, file = FACTS["traces"][name].split(), f"trace-{name}.json"
    assert released(file).items() <= json.loads(itbref("trace", "--json", *options)).items()
    itbref("trace", *options, "--against", RELEASED / file)


@pytest.mark.parametrize(("settings", "digest"), FACTS["lab"])
def test_the_lab_makes_the_same_wire(settings, digest):
    assert promises.lab_digest(settings) == digest


@pytest.mark.parametrize("path", sorted(RELEASED.glob("vectors/*")), ids=lambda path: path.name)
def test_a_vector_file_or_a_saved_failure_is_read_whole(path):
    lists = [value for value in released(path).values() if isinstance(value, list)]
    (counts,) = json.loads(run(["vectors", "check", "--json", path]).stdout)["files"].values()
    assert counts.pop("passed", 0) + counts.pop("not examined", 0) == sum(map(len, lists))
    assert counts == {}


def test_a_port_is_asked_what_it_was_asked():
    port = shlex.join([sys.executable, str(RELEASED / "port.py")])
    itbref("vectors", "check", "--exec", port, RELEASED / "vectors")


def test_a_benchmark_is_read_whole(tmp_path):
    run = RELEASED / "results.json"
    itbref("bench", "--from", run, "--compare", run, "-o", tmp_path / "report")
    written = json.loads((tmp_path / "report/results.json").read_text("utf-8"))
    for old, new in zip(released(run)["figures"], written["figures"], strict=True):
        assert old.items() <= new.items()
