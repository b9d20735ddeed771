"""The properties of a port, in the order of the pipeline. Each makes a case of a vector schema."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple, Protocol

from hypothesis import strategies as st
from hypothesis.strategies import DrawFn

from .._harness.naming import group_of
from .._harness.port import PortError
from .._harness.values import Mismatch
from .._vectors.answers import answer
from .._vectors.cases import WIRE_SCHEMAS, Case, Topic, key_fields, seed_fields
from .._vectors.failures import failure_file
from .._vectors.requirements import subjects_of
from .._vectors.wire_cases import flip, form_fields
from ..reference.chainhash import INPUT_LENGTHS
from ..reference.interlock import INTERLOCKS
from ..reference.key import CoreKey
from ..reference.layout import payload_sizes
from ..reference.macs import MACS
from ..reference.notation import ceil_div
from ..reference.outer.ciphers import OuterCipher
from ..reference.outer.parallax import NONCE_SIZE
from ..reference.pixels import PIXEL_SIZE
from ..reference.primitives import Adapter
from ..reference.puzzles import msr
from ..reference.puzzles.primes import PRIMES
from ..reference.revisions import REVISIONS, Revision
from ..reference.settings import BARRIER_FILLS, seed_sizes
from . import strategies as some
from .properties import Disagreement, Property
from .strategies.cipher import QUICK, segments
from .strategies.data import random_bytes, secrets


class Asked(Protocol):
    """What stands for the port."""

    def examine(self, topic: Topic, case: Case) -> None:
        """Raise Mismatch, PortError or Unexamined unless the port passes the case."""


class Failed(Disagreement):
    """A port's failure, with the case."""

    def __init__(self, stage: str, problem: str, topic: Topic, case: Case) -> None:
        vector = failure_file(topic.heading(), topic.name, {"id": stage} | case)
        super().__init__("the port", stage, problem, vector)
        self.source = topic, case


class Examiner(NamedTuple):
    """Makes the cases of one property, and puts them to the port."""

    port: Asked
    stage: str
    topic: Topic

    def check(self, inputs: Case, field: str) -> Case:
        """Return the case with the reference's `field`, once the port has answered it alike."""
        port, stage, topic = self
        case = inputs | answer(topic.heading() | {"list": topic.name, "ask": [field]} | inputs)
        try:
            port.examine(topic, case)
        except (Mismatch, PortError) as problem:
            raise Failed(stage, str(problem), topic, case) from problem
        return case


def hex_of(draw: DrawFn, size: int) -> str:
    return draw(secrets(size)).hex()


def hash_call(adapter: Adapter, draw: DrawFn, examiner: Examiner) -> None:
    key, seed = hex_of(draw, adapter.key_size), hex_of(draw, adapter.width)
    data = hex_of(draw, draw(st.sampled_from(INPUT_LENGTHS)))
    examiner.check(
        {"primitive": adapter.name, "hash_key": key, "seed": seed, "data": data}, "output"
    )


def chain(adapter: Adapter, draw: DrawFn, examiner: Examiner) -> None:
    bits = draw(st.sampled_from(seed_sizes(adapter.width)))
    inputs: Case = {"primitive": adapter.name, "key_bits": bits}
    inputs |= {"components": hex_of(draw, bits // 8), "hash_key": hex_of(draw, adapter.key_size)}
    examiner.check(inputs | {"data": hex_of(draw, draw(st.sampled_from(INPUT_LENGTHS)))}, "words")


def mac(name: str, draw: DrawFn, examiner: Examiner) -> None:
    data = draw(some.counts(2100, widths=(64, 136, 1024)).flatmap(some.contents))
    examiner.check({"mac": name, "key": hex_of(draw, 32), "data": data.hex()}, "tag")


def masks(bits: int, draw: DrawFn, examiner: Examiner) -> None:
    rank, size = draw(some.extreme_ranks(INTERLOCKS[bits])), INTERLOCKS[bits].rank_size
    examiner.check({"interlock": bits, "rank": f"{rank:0{2 * size}x}"}, "masks")


def any_key(draw: DrawFn, revision: Revision, most_bits: int = 512) -> CoreKey:
    """Return a key whose primitives the reference is quick with."""
    width = draw(st.sampled_from([64, 32]))
    return draw(some.keys(revision, [a for a in QUICK if a.width == width], most_bits))


def interlock(revision: Revision, draw: DrawFn, examiner: Examiner) -> None:
    key = any_key(draw, revision)
    frame = draw(some.contents(key.interlock.block_size * draw(some.counts(100, least=1))))
    inputs = {"primitive": key.seeds.lock.adapter.name} | seed_fields(key.seeds.lock)
    inputs |= {"interlock": key.interlock.bits} | ({} if key.desync else {"desync": False})
    nonce = hex_of(draw, key.nonce_size)
    examiner.check(inputs | {"interlock_nonce": nonce, "frame": frame.hex()}, "lanes")


def cobs(draw: DrawFn, examiner: Examiner) -> None:
    examiner.check({"lane": draw(some.lanes()).hex()}, "encoded")


def sizes(draw: DrawFn, examiner: Examiner) -> None:
    lengths = some.counts(10_000, least=3) | st.integers(3, 2**26 // 3)
    inputs = {
        "key_bits": draw(st.sampled_from(seed_sizes(16))),
        "tag_stub": draw(st.sampled_from([32, 16, 64])),
        "barrier_fill": draw(st.sampled_from(BARRIER_FILLS)),
        "encoded_lengths": [draw(lengths) for _ in range(3)],
    }
    examiner.check(inputs, "side")


def pixels(revision: Revision, draw: DrawFn, examiner: Examiner) -> None:
    key = any_key(draw, revision)
    side = draw(st.integers(2, 36).filter(lambda side: revision.has_paths(key, side**2)))
    inputs = key_fields(key) | {"mac": None, "main_nonce": hex_of(draw, key.nonce_size)}
    inputs["payloads"] = [draw(some.contents(size)).hex() for size in payload_sizes(side**2)]
    random = draw(some.contents(PIXEL_SIZE * side**2))
    examiner.check(inputs | {"random": random.hex()}, "container")


def wire(revision: Revision, adapter: Adapter | None, draw: DrawFn, examiner: Examiner) -> None:
    key = draw(some.keys(revision, [adapter], 512)) if adapter else any_key(draw, revision, 2048)
    # Empty input is our extension.
    plaintext, chunk_size = draw(
        some.messages(key, 500 if adapter else 4500).filter(lambda m: m[0])
    )
    inputs = key_fields(key) | form_fields(chunk_size) | {"plaintext": plaintext.hex()}
    case = examiner.check(inputs | {"result": "valid", "random_seed": hex_of(draw, 16)}, "wire")

    if key.mac:  # At most one of two bits in a byte of a container is noise.
        sent = bytes.fromhex(case["wire"])
        changed = flip(
            sent, len(sent) - draw(st.integers(1, 1000)), 0x03 << draw(st.integers(0, 6))
        )
        damaged = inputs | {"wire": changed.hex(), "plaintext": "", "error": "mac"}
        examiner.check(damaged, "result")


def outer_cipher(cipher: OuterCipher, draw: DrawFn, examiner: Examiner) -> None:
    master = hex_of(draw, draw(st.sampled_from([32, 33, 128])))
    keyed = {"cipher": cipher.name, "master": master}
    label = draw(st.sampled_from(["schedule:0", "", "x" * 24]))
    examiner.check(
        {"kind": "kdf"} | keyed | {"label": label, "length": draw(some.counts(100, 1))}, "output"
    )

    (stream, position), length = draw(some.keystreams(cipher)), draw(some.counts(200, least=1))
    inputs: Case = {"kind": "keystream", "cipher": cipher.name, "key": stream.key.hex()}
    offset = min(position, cipher.max_blocks * cipher.block_size - length, 2**53 - length)
    examiner.check(
        inputs | {"nonce": stream.nonce.hex(), "offset": offset, "length": length}, "output"
    )

    wrapped = {"nonce": hex_of(draw, cipher.nonce_size), "inner": hex_of(draw, length)}
    examiner.check({"kind": "wrapper"} | keyed | wrapped, "wire")


def parallax(revision: Revision, draw: DrawFn, examiner: Examiner) -> None:
    palette = draw(st.lists(st.sampled_from(list(revision.outer_ciphers)), min_size=3, max_size=9))
    layer = {"palette": palette, "segment": draw(segments), "master": hex_of(draw, 32)}
    length, chunk = draw(some.counts(600, least=1)), draw(st.sampled_from([600, 200, 64]))
    nonces = [hex_of(draw, NONCE_SIZE) for _ in range(ceil_div(length, chunk))]
    inputs = {"chunk": chunk, "nonces": nonces, "plaintext": hex_of(draw, length)}
    case = examiner.check({"kind": "parallax"} | layer | inputs, "wire")
    examiner.check({"kind": "parallax-decode"} | layer | {"wire": case["wire"]}, "plaintext")


def puzzle_setting(draw: DrawFn) -> tuple[Case, Case]:
    """Return the fields of a server that issues, and of one that verifies at about its expiry."""
    names = {field: hex_of(draw, draw(some.counts(100, 1))) for field in ("service", "client")}
    secret, key_id = hex_of(draw, 32), draw(st.integers(0, 255))
    expires = draw(st.sampled_from([1_800_000_030, 2**32, 2**40 - 2]))
    header = {"key_id": key_id, "expires": expires, "nonce": hex_of(draw, 8)}
    now = expires - draw(st.sampled_from([30, 1, 120, 30, 0, 121]))
    server = {"secrets": {str(key_id): secret}, "now": now, "max_lifetime": 120, "seen": []}
    return names | {"secret": secret} | header, names | server


def maybe_flipped(draw: DrawFn, solution: str) -> str:
    sent = bytes.fromhex(solution)
    bits = draw(st.sampled_from([0, 0, 0x01, 0x80]))
    return flip(sent, draw(st.integers(0, len(sent) - 1)), bits).hex()


def minimalt(draw: DrawFn, examiner: Examiner) -> None:
    (issuing, verifying), difficulty = puzzle_setting(draw), draw(st.integers(0, 11))
    issued = examiner.check({"op": "issue"} | issuing | {"difficulty": difficulty}, "puzzle")
    client = {"puzzle": issued["puzzle"], "service": issuing["service"], "max_difficulty": 24}
    solution = examiner.check({"op": "solve"} | client, "solution")["solution"]
    policy = {"solution": maybe_flipped(draw, solution), "min_difficulty": draw(st.integers(0, 2))}
    examiner.check({"op": "verify"} | verifying | policy, "result")


def square_root(draw: DrawFn, examiner: Examiner) -> None:
    issuing, verifying = puzzle_setting(draw)
    prime_id = draw(st.sampled_from([i for i, prime in PRIMES.items() if prime.bits < 2100]))
    kind = draw(st.sampled_from([*msr.INTERACTIVE_KINDS, *msr.MINTED_KINDS]))
    issuing |= {"kind": kind, "prime_id": prime_id}
    request, beacon = draw(some.counts(100).flatmap(random_bytes)).hex(), hex_of(draw, 16)
    client = {"service": issuing["service"], "request": request, "primes": [prime_id]}

    if kind in msr.MINTED_KINDS:
        del issuing["secret"], issuing["client"]
        client_case = {"op": "mint"} | issuing | {"request": request, "beacon": beacon}
    else:
        challenge = examiner.check({"op": "issue"} | issuing, "challenge")["challenge"]
        client_case = {"op": "solve", "challenge": challenge} | client
    solution = maybe_flipped(draw, examiner.check(client_case, "solution")["solution"])
    policy = {"beacons": {str(issuing["key_id"]): beacon}, "kinds": [kind], "solution": solution}
    examiner.check({"op": "verify"} | verifying | client | policy, "result")


def of_port(name: str, topic: Topic, check: Callable[..., None], share: float = 1) -> Property:
    """Return the property that runs `check` with an examiner."""

    def run(draw: DrawFn, port: Asked) -> None:
        check(draw, Examiner(port, group_of(name), topic))

    return Property(name, run, share, subjects=subjects_of(topic))


def cipher_properties(revision: Revision) -> Iterator[Property]:
    """Yield those of one revision."""
    r, adapters = revision.name, revision.adapters

    def topic(schema: str, name: str = "cases") -> Topic:
        return Topic(schema, name, revision)

    for name, adapter in adapters.items():
        yield of_port(f"hash/{r}-{name}", topic("itb-hash/1"), partial(hash_call, adapter))
    for name, adapter in adapters.items():
        yield of_port(f"chain/{r}-{name}", topic("itb-chainhash/1"), partial(chain, adapter), 0.5)
    stage = partial(topic, "itb-stages/1")
    for bits in revision.interlocks:
        yield of_port(f"masks/{r}-{bits}", stage("masks"), partial(masks, bits), 7)
    yield of_port(f"interlock/{r}", stage("interlock"), partial(interlock, revision), 2)
    yield of_port(f"cobs/{r}", stage("cobs"), cobs, 6)
    yield of_port(f"sizes/{r}", stage("sizes"), sizes, 4)
    yield of_port(f"pixels/{r}", stage("pixels"), partial(pixels, revision))

    wires = topic(WIRE_SCHEMAS[r])
    yield of_port(f"wire/{r}-settings", wires, partial(wire, revision, None))
    for name, adapter in adapters.items():
        yield of_port(f"wire/{r}-{name}", wires, partial(wire, revision, adapter), 0.04)

    if revision.has_streams:
        layers = topic("itb-session/1")
        for name, cipher in revision.outer_ciphers.items():
            yield of_port(f"outer/{r}-{name}", layers, partial(outer_cipher, cipher), 0.5)
        yield of_port(f"outer/{r}-parallax", layers, partial(parallax, revision))


def properties(revision: str | None = None) -> Iterator[Property]:
    """Yield those of one revision of the cipher, or of every revision and of the puzzles."""
    for name in MACS:
        yield of_port(f"mac/{name}", Topic("itb-mac/1", "cases", None), partial(mac, name))
    for name in [revision] if revision else REVISIONS:
        yield from cipher_properties(REVISIONS[name])
    if not revision:
        yield of_port("minimalt/exchange", Topic("minimalt/1", "cases", None), minimalt, 3)
        yield of_port("msr/exchange", Topic("msr/1", "cases", None), square_root, 3)
