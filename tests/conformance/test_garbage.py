"""Whatever a port answers or a tool writes, the check ends in an outcome, not a traceback."""

from contextlib import suppress
from functools import cache

from fake_ports import FakePort
from hypothesis import given
from hypothesis import strategies as st

from itbref._conformance import inside, suite
from itbref._conformance.ledger import Ledger
from itbref._conformance.randomness import Pool
from itbref._conformance.trials import Maker
from itbref._harness import running
from itbref._harness.forging import forge
from itbref._harness.values import Mismatch
from itbref._vectors.questions import Status
from itbref._vectors.wire_cases import flip, resized
from itbref.backend.selection import select
from itbref.reference.layout import FINAL
from itbref.reference.revisions import REVISIONS

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.just("00"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=2),
    max_leaves=4,
)


@cache
def one_of_each_requirement():
    items = {each.requirement: each for each in reversed(suite.everything())}
    slow = "counters-24", "limits", "strict", "empty"
    return [each for name, each in items.items() if name not in slow]


@given(st.data())
def test_no_garbage_of_a_port_passes(data):
    def reply(question):
        fields = [*question["ask"], "trace", "reason", "protocol"]
        return data.draw(st.dictionaries(st.sampled_from(fields), VALUES.filter(lambda v: v != "")))

    item = data.draw(st.sampled_from(one_of_each_requirement()))
    outcome = item.examine(FakePort(reply), Ledger("it", item.subjects))
    assert outcome.status is not Status.PASSED


@given(st.sampled_from(list(REVISIONS.values())), st.booleans(), st.booleans(), st.data())
def test_a_changed_wire_of_a_tool(revision, mac, layers, data):
    backend, plaintext = select(), bytes(range(50))
    maker = Maker(revision, ["siphash24"], 0, backend)
    ciphers = 4 * ["chacha20"] if layers and revision.has_streams else []
    session = maker.session("any", ciphers, **({} if mac else {"mac": None}))
    wire = running.seal_file(backend, session, plaintext, maker.random("any"), 30)
    chunk, places = 30 if revision.has_streams else None, st.integers(0, len(wire) - 1)
    inside.examine(session, chunk, plaintext, wire, backend, Pool())

    def forged():
        """A payload is changed under a right tag."""
        prefix, (record,) = forge(session.core, [plaintext], bool(chunk), maker.random(""), backend)
        lane, at = data.draw(st.integers(0, 2)), data.draw(st.integers(0, 40))
        length = data.draw(st.integers(1, len(record.payloads[lane]) - at))
        fill = data.draw(st.sampled_from([b"\0", b"\x01", b"\xff"]))
        return prefix + bytes(record.changed(lane, at, length * fill).tagged(FINAL))

    side, header = st.integers(0, 30), data.draw(st.sampled_from([20, 52, 84]))
    changed = data.draw(
        st.builds(flip, st.just(wire), places, st.integers(1, 255))
        | places.map(lambda at: wire[:at])
        | st.builds(resized, st.just(wire), st.just(header), side, side)
        | st.just(None)
    )
    if changed is None:
        changed, chunk = forged(), chunk and len(plaintext)
    with suppress(Mismatch):
        inside.examine(session, chunk, plaintext, changed, backend, pool := Pool())
        # Only what a sender may choose can have changed.
        assert running.open_file(backend, session, changed) == plaintext
        assert pool.runs
