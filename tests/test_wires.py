"""Whole wires: every C backend writes the reference's bytes, and reads damage as it does."""

import pytest
import strategies as some
from hypothesis import given
from hypothesis import strategies as st
from machines import every_native

from itbref import DecryptionError
from itbref.audit.running import draw_seeds, open_wire, seal
from itbref.reference.key import CoreKey
from itbref.reference.primitives import ADAPTERS
from itbref.reference.randomness import SeededRandom
from itbref.reference.revisions import INTERLOCKED
from itbref.reference.stages import REFERENCE


def of_width(width, adapters):
    return [adapter for adapter in adapters if adapter.width == width]


def lengths(most):
    """A frame that ends around a block, and lanes that end around a COBS group or a tile."""
    blocks = some.counts(most // 6, least=1, widths=(1, 127, 224, some.TILE, 4 * some.TILE))
    return st.builds(lambda count, short: max(0, 6 * count - 4 - short), blocks, st.integers(0, 5))


@st.composite
def messages(draw, most):
    """A plaintext, and None for a message or a chunk size that gives up to three records."""
    length = draw(lengths(most))
    sizes = {max(1, size) for size in (length + 1, length, length - 1, length // 2)}
    return draw(some.contents(length)), draw(st.none() | st.sampled_from(sorted(sizes)))


def check_same_wire(key, message, threading):
    plaintext, chunk_size = message
    wire = seal(REFERENCE, key, plaintext, SeededRandom(plaintext[:8]), chunk_size)
    for backend in every_native(**threading):
        ours = seal(backend, key, plaintext, SeededRandom(plaintext[:8]), chunk_size)
        assert ours == wire, backend.name
        assert open_wire(backend, key, wire, chunk_size is not None) == plaintext, backend.name


@pytest.mark.parametrize("adapter", ADAPTERS.values(), ids=ADAPTERS)
@some.share(0.05)
@given(data=st.data(), message=messages(4500), threading=some.threading)
def test_each_primitive(adapter, data, message, threading):
    check_same_wire(data.draw(some.keys([adapter], most_bits=512)), message, threading)


@pytest.mark.parametrize("width", [16, 32, 64])
@some.share(0.06)
@given(data=st.data(), message=messages(1000), threading=some.threading)
def test_mixed_primitives(width, data, message, threading):
    key = data.draw(some.keys(of_width(width, ADAPTERS.values()), most_bits=512))
    check_same_wire(key, message, threading)


@pytest.mark.parametrize("width", [32, 64])
@some.share(0.5)
@given(data=st.data(), message=messages(28_000), threading=some.threading)
def test_every_parameter(width, data, message, threading):
    check_same_wire(data.draw(some.keys(of_width(width, some.QUICK))), message, threading)


@pytest.mark.parametrize("adapter", ADAPTERS.values(), ids=ADAPTERS)
def test_backends_agree_across_slices_of_the_real_size(adapter):
    random = SeededRandom(adapter.name.encode())
    key, plaintext = (
        CoreKey(INTERLOCKED, draw_seeds(random, adapter, 512), None),
        random.read(2**20),
    )
    wires = set()
    for threads, backend in enumerate(every_native(), 1):
        backend.threads = threads
        wires.add(wire := seal(backend, key, plaintext, SeededRandom(b""), None))
        assert open_wire(backend, key, wire, is_stream=False) == plaintext, backend.name
    assert len(wires) == 1


def outcome(backend, key, wire, is_stream):
    try:
        return open_wire(backend, key, wire, is_stream)
    except DecryptionError as error:
        return error.reason


@some.share(2)
@given(data=st.data(), key=some.keys([ADAPTERS["blake3"]], most_bits=512), message=messages(4000))
def test_damaged_wires(data, key, message):
    plaintext, chunk_size = message
    backends = every_native()
    wire = bytearray(seal(backends[0], key, plaintext, SeededRandom(b""), chunk_size))
    at = data.draw(st.integers(0, 170) | st.integers(0, len(wire)))
    wire[at : at + data.draw(st.sampled_from([1, 0, 8, len(wire)]))] = data.draw(
        st.binary(max_size=8)
    )

    expected = outcome(REFERENCE, key, bytes(wire), chunk_size is not None)
    for backend in backends:
        assert outcome(backend, key, bytes(wire), chunk_size is not None) == expected, backend.name
