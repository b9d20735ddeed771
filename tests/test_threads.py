"""Slicing work over threads."""

import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from itbref.backend.threads import run_in_slices


@given(st.integers(0, 3000), st.integers(1, 100), st.integers(1, 12), st.integers(1, 9))
def test_slices_cover_the_range_once(total, unit, most_units, threads):
    slices = []
    run_in_slices(lambda *part: slices.append(part), total, unit, most_units, threads)
    assert [i for first, count in sorted(slices) for i in range(first, first + count)] == [
        *range(total)
    ]
    assert all(first % unit == 0 and 0 < count <= unit * most_units for first, count in slices)


def test_slices_run_at_the_same_time():
    meeting, met = threading.Barrier(3, timeout=30), []
    run_in_slices(lambda first, count: met.append(meeting.wait()), 3, 1, 1, threads=3)
    assert sorted(met) == [0, 1, 2]


def test_an_error_in_a_helper_thread_reaches_the_caller():
    meeting, caller = threading.Barrier(2, timeout=30), threading.current_thread()

    def kernel(first, count):
        meeting.wait()
        if threading.current_thread() is not caller:
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        run_in_slices(kernel, 2, 1, 1, threads=2)
