"""Whole wires: every C backend writes the reference's bytes, and reads damage as it does."""

import pytest
import strategies as some
from hypothesis import given
from hypothesis import strategies as st
from machines import every_native

from itbref import DecryptionError
from itbref.audit.running import draw_seeds, open_file, open_wire, seal, seal_file
from itbref.reference.key import CoreKey
from itbref.reference.outer.parallax import Parallax
from itbref.reference.outer.wrapper import Wrapper
from itbref.reference.primitives import ADAPTERS
from itbref.reference.randomness import SeededRandom
from itbref.reference.revisions import FROZEN, INTERLOCKED, REVISIONS
from itbref.reference.session import Session
from itbref.reference.stages import REFERENCE

each_revision = pytest.mark.parametrize("revision", REVISIONS.values(), ids=REVISIONS)
each_with_layers = pytest.mark.parametrize("revision", [FROZEN, INTERLOCKED], ids=lambda r: r.name)
each_primitive = pytest.mark.parametrize(
    ("revision", "adapter"),
    [
        pytest.param(revision, adapter, id=f"{revision.name}-{adapter.name}")
        for revision in REVISIONS.values()
        for adapter in revision.adapters.values()
    ],
)


def of_width(width, adapters):
    return [adapter for adapter in adapters if adapter.width == width]


def lengths(most, block_size):
    """A frame that ends around a block, and lanes that end around a COBS group or a tile."""
    widths = (1, 16, 127, 224, some.TILE, 4 * some.TILE)
    return st.builds(
        lambda count, short: max(0, block_size * count - 4 - short),
        some.counts(most // block_size, least=1, widths=widths),
        st.integers(0, block_size - 1),
    )


@st.composite
def messages(draw, key, most):
    """A plaintext, and None for a message or a chunk size that gives up to three records."""
    length = draw(lengths(most, key.interlock.block_size))
    sizes = {max(1, size) for size in (length + 1, length, length - 1, length // 2)}
    forms = st.none() | st.sampled_from(sorted(sizes)) if key.revision.has_streams else st.none()
    return draw(some.contents(length)), draw(forms)


def check_same_wire(data, keys, most, threading):
    key = data.draw(keys)
    plaintext, chunk_size = data.draw(messages(key, most))
    wire = seal(REFERENCE, key, plaintext, SeededRandom(plaintext[:8]), chunk_size)
    for backend in every_native(**threading):
        ours = seal(backend, key, plaintext, SeededRandom(plaintext[:8]), chunk_size)
        assert ours == wire, backend.name
        assert open_wire(backend, key, wire, chunk_size is not None) == plaintext, backend.name


@each_primitive
@some.share(0.04)
@given(data=st.data(), threading=some.threading)
def test_each_primitive(revision, adapter, data, threading):
    check_same_wire(data, some.keys(revision, [adapter], most_bits=512), 4500, threading)


@each_revision
@pytest.mark.parametrize("width", [16, 32, 64])
@some.share(0.04)
@given(data=st.data(), threading=some.threading)
def test_mixed_primitives(revision, width, data, threading):
    keys = some.keys(revision, of_width(width, revision.adapters.values()), most_bits=512)
    check_same_wire(data, keys, 1000, threading)


@each_revision
@pytest.mark.parametrize("width", [32, 64])
@some.share(0.5)
@given(data=st.data(), threading=some.threading)
def test_every_parameter(revision, width, data, threading):
    check_same_wire(data, some.keys(revision, of_width(width, some.QUICK)), 28_000, threading)


@each_with_layers
@some.share(0.5)
@given(data=st.data(), threading=some.threading)
def test_outer_layers(revision, data, threading):
    core = data.draw(some.keys(revision, [ADAPTERS["blake2b512"]], most_bits=512))
    session, (plaintext, chunk_size) = (
        data.draw(some.sessions(core)),
        data.draw(messages(core, 9000)),
    )
    chunk_size = max(chunk_size or 2**24, 20)

    wire = seal_file(REFERENCE, session, plaintext, SeededRandom(b""), chunk_size)
    for backend in every_native(**threading):
        ours = seal_file(backend, session, plaintext, SeededRandom(b""), chunk_size)
        assert ours == wire, backend.name
        assert open_file(backend, session, wire) == plaintext, backend.name


def check_agreement(session):
    """The reference would take minutes over a megabyte, so the backends check one another."""
    plaintext, wires = SeededRandom(b"plaintext").read(2**20), set()
    for threads, backend in enumerate(every_native(), 1):
        backend.threads = threads
        wires.add(wire := seal_file(backend, session, plaintext, SeededRandom(b""), 2**20))
        assert open_file(backend, session, wire) == plaintext, backend.name
    assert len(wires) == 1


def key_of(revision, adapter, **settings):
    return CoreKey(revision, draw_seeds(SeededRandom(b""), adapter, 512), None, **settings)


@each_primitive
def test_backends_agree_across_slices_of_the_real_size(revision, adapter):
    check_agreement(Session(key_of(revision, adapter)))


@pytest.mark.parametrize("segment", [1, 4093])
def test_backends_agree_on_the_wide_interlock_and_every_outer_cipher(segment):
    core = key_of(FROZEN, ADAPTERS["blake2b512"], interlock_bits=168, container_mode=3)
    ciphers = FROZEN.outer_ciphers
    parallax = Parallax(tuple(ciphers.values()), segment, bytes(32))
    check_agreement(Session(core, parallax, Wrapper(ciphers["chacha20"], bytes(33))))


def outcome(opening, *arguments):
    try:
        return opening(*arguments)
    except DecryptionError as error:
        return error.reason


def damaged(data, wire):
    at = data.draw(st.integers(0, 170) | st.integers(0, len(wire)))
    removed = data.draw(st.sampled_from([1, 0, 8, len(wire)]))
    return wire[:at] + data.draw(st.binary(max_size=8)) + wire[at + removed :]


@each_revision
@some.share(1.5)
@given(data=st.data())
def test_damaged_wires(revision, data):
    key = data.draw(some.keys(revision, [ADAPTERS["blake2b512"]], most_bits=512))
    plaintext, chunk_size = data.draw(messages(key, 4000))
    backends = every_native()
    wire = damaged(data, seal(backends[0], key, plaintext, SeededRandom(b""), chunk_size))

    expected = outcome(open_wire, REFERENCE, key, wire, chunk_size is not None)
    for backend in backends:
        assert outcome(open_wire, backend, key, wire, chunk_size is not None) == expected, (
            backend.name
        )


@each_with_layers
@some.share(0.4)
@given(data=st.data(), plaintext=some.counts(2000).flatmap(some.contents))
def test_damaged_files(revision, data, plaintext):
    core = data.draw(some.keys(revision, [ADAPTERS["blake2b512"]], most_bits=512))
    session, backends = data.draw(some.sessions(core)), every_native()
    wire = damaged(data, seal_file(backends[0], session, plaintext, SeededRandom(b""), 1500))

    expected = outcome(open_file, REFERENCE, session, wire)
    for backend in backends:
        assert outcome(open_file, backend, session, wire) == expected, backend.name
