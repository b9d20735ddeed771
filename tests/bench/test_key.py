"""Timing a user's key. No test looks at a speed."""

import json

import pytest
from bench_tools import bench, markdown, rows, shrink_efforts

import itbref
from itbref.backend.native import NativeBackend
from itbref.bench import plan
from itbref.bench.results import distinct
from itbref.bench.sections.one_key import described
from itbref.bench.timing import throwaway_key, twin
from itbref.cli import main
from itbref.cli.bench import choose
from itbref.key import insides

QUICK = {"primitive": "blake2b512", "key_bits": 512}  # on the reference
OPTIONS = "--primitive blake2b512 --key-bits 512"


@pytest.fixture(autouse=True)
def _briefly(monkeypatch):
    shrink_efforts(monkeypatch)
    monkeypatch.setenv("ITBREF_THREADS", "2")


@pytest.fixture
def timed(monkeypatch):
    """The key and the size of each message that is timed."""
    seen, real = [], itbref.Cipher.encrypt

    def encrypt(cipher, data):
        seen.append((cipher._key, len(data)))
        return real(cipher, data)

    monkeypatch.setattr(itbref.Cipher, "encrypt", encrypt)
    return seen


def secrets_of(key):
    session = insides(key).session
    layers = [layer.master for layer in (session.wrapper, session.parallax) if layer]
    seeds = [part for seed in session.core.seeds for part in (seed.fixed_key, seed.components)]
    return {*seeds, *layers, session.core.mac.key} - {b""}


def test_a_quick_run_leads_with_the_default_key_and_its_revision():
    chosen = choose(True, (), {})
    assert (chosen.sections[0], chosen.keys, chosen.backends_revision) == ("key", (), "frozen")
    assert choose(True, (), {"mib": (1,)}).revision == "interlocked"
    assert choose(False, (), {}).backends_revision == "interlocked"


def test_the_default_key_is_timed_as_keygen_makes_it(tmp_path, timed):
    outcome, results = bench("--section key", tmp_path)
    assert outcome.exit_code == 0
    assert {described(key) for key, _ in timed} == {described(itbref.Key.generate())}
    assert "mac hmac-blake3" in markdown(results)
    assert "wrapper blake3." in markdown(results)
    assert distinct(results.select("key"), "length") == [size // 256 for size in plan.KEY_SIZES]


def test_a_key_file_is_timed_at_the_chosen_sizes(tmp_path, timed):
    key = throwaway_key(**QUICK, interlock=168, wrapper="aescmac", palette=["blake3"] * 3)
    key.save(tmp_path / "my.key")
    line = f"-k {tmp_path}/my.key --size 2kB --size 1 --size 3KiB --size 2000 --mib 1"
    outcome, results = bench(line, tmp_path)
    assert (outcome.exit_code, [*results.seconds]) == (0, ["check", "key"])
    assert {size for _, size in timed} == {1, 2000, 3072, 2**20}
    assert {described(each) for each, _ in timed} == {described(key)}
    table = rows(markdown(results), itbref.default_backend())
    assert [row[:2] for row in table] == [
        [size, threads] for size in ("1", "2,000", "3,072", "1,048,576") for threads in "12"
    ]
    assert "interlock 168, wrapper aescmac, palette blake3,blake3,blake3" in markdown(results)


def test_bench_takes_every_setting_of_keygen():
    def flags(name):
        return {flag for p in main.commands[name].params for flag in p.opts + p.secondary_opts}

    assert flags("keygen") - {"--masters"} <= flags("bench")  # Masters are no setting.


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (f"{OPTIONS} --mac none --wrapper none --nonce-bits 128", "nonce-bits 128, mac none"),
        (f"{OPTIONS} --revision locksoup --no-lock-seed", "no-lock-seed, wrapper none"),
        (f"{OPTIONS} --profile singlemsg-triple-mac-v1 --barrier-fill 2", "fill 2, mode singlemsg"),
        ("--primitive blake3 --key-bits 768", "primitive blake3, key-bits 768"),
        (f"--primitive {','.join(4 * ['blake3', 'blake2s'])}", "primitive blake3,blake2s,blake3"),
    ],
)
def test_the_settings_of_keygen_select_the_section(tmp_path, timed, line, words):
    outcome, results = bench(line, tmp_path)
    assert (outcome.exit_code, outcome.stderr, [*results.seconds]) == (0, "", ["check", "key"])
    (settings,) = {described(key) for key, _ in timed}
    assert words in settings
    assert distinct(results.select("key"), "variant") == [settings]


def test_each_named_backend_and_primitive_gets_its_rows(tmp_path):
    line = f"{OPTIONS} --primitive blake2s --size 9 --backend portable --backend reference"
    _, results = bench(line, tmp_path)
    cases = [figure.case for figure in results.select("key", operation="decrypt")]
    assert [(c.tier, c.threads) for c in cases] == 2 * [
        ("portable", 1),
        ("portable", 2),
        ("reference", 1),
    ]
    assert len({case.variant for case in cases}) == 2


def test_a_slow_key_is_spared_the_usual_long_messages_but_no_chosen_one(tmp_path, monkeypatch):
    monkeypatch.setattr(plan, "FULL", plan.FULL._replace(seconds=1e-9))
    _, results = bench(f"--section key {OPTIONS}", tmp_path / "usual")
    assert distinct(results.select("key"), "length") == [4]
    assert "messages of over 4 bytes would take long" in results.notes[0]
    _, results = bench(f"{OPTIONS} --size 4 --size 5000", tmp_path / "chosen")
    assert (distinct(results.select("key"), "length"), results.notes) == ([4, 5000], [])


@pytest.mark.parametrize("stage", ["split", "xor_keystream"])
def test_a_key_is_checked_before_it_is_timed_and_the_failure_holds_none_of_its_secrets(
    tmp_path, monkeypatch, stage
):
    key = throwaway_key(**QUICK, wrapper="blake2s")
    key.save(tmp_path / "my.key")
    monkeypatch.setattr(NativeBackend, stage, lambda *_: None)
    outcome, results = bench(f"-k {tmp_path}/my.key", tmp_path / "run")
    assert (outcome.exit_code, results.select("key")) == (1, [])
    assert f"in the stage {stage}" in results.failures[0]
    (failure,) = (tmp_path / "run").glob("failure-*.json")
    assert json.loads(failure.read_text())
    assert not any(secret.hex() in failure.read_text() for secret in secrets_of(key))


@pytest.mark.parametrize(
    "settings",
    [
        {"wrapper": "blake3", "palette": ["aescmac", "blake3", "chacha20"], "segment": 5},
        {"revision": "locksoup", "lock_seed": False, "mac": "kmac256"},
        {"primitive": 4 * ["aescmac", "siphash24"], "container_mode": 3, "chunk_size": 9},
    ],
)
def test_a_twin_has_the_settings_and_none_of_the_secrets(settings):
    key = throwaway_key(**settings)
    assert described(twin(key)) == described(key)
    assert len(secrets_of(twin(key))) == len(secrets_of(key))
    assert secrets_of(twin(key)).isdisjoint(secrets_of(key))


@pytest.mark.parametrize(
    ("line", "status", "complaint"),
    [
        ("--size 4M", 2, "alone or with kB, MB, GB, KiB, MiB, GiB"),
        ("--size 1.5MiB", 2, "a whole number"),
        ("--size 0", 2, "from 1 byte to 1 GiB"),
        ("--size 1025MiB", 2, "from 1 byte to 1 GiB"),
        ("--revision locksoup --mib 65", 2, "at most 64 MiB"),
        ("--nonce-bits 0", 2, "nonce-bits"),
        ("--primitive blake3 --interlock 168", 2, "needs a primitive of width 512"),
        ("--section matrix --key-bits 768", 2, "--key-bits takes only 512, 1024, 2048"),
        ("--stage chain --primitive blake3,blake3", 2, "--primitive takes only"),
        ("--section backends --mac none", 2, "--mac applies only to the section key"),
        ("--stage chain --size 1", 2, "nor with a key"),
        ("--from run.json --size 1", 2, "--from measures nothing"),
        ("-k my.key --mac none", 2, "--key has its own settings"),
        ("-k my.key", 1, "my.key: p.mode: a blob-only key"),
        ("--mode blob-only", 1, "a blob-only key"),
        ("-k absent.key", 1, "No such file"),
    ],
)
def test_what_cannot_be_timed_is_refused_at_once(tmp_path, monkeypatch, line, status, complaint):
    monkeypatch.chdir(tmp_path)
    throwaway_key(mode="blob-only").save("my.key")
    outcome, results = bench(line, tmp_path)
    assert (outcome.exit_code, results) == (status, None)
    assert complaint in outcome.stderr
