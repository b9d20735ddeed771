"""The table of the Go port's faults is sound. `tox -e mutants` plants them."""

import importlib

import pytest
from machines import ROOT


@pytest.fixture
def port(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    return importlib.import_module("assurance.mutants.port")


def test_each_fault_changes_one_place_and_says_whether_files_show_it(port):
    for fault in port.faults():
        assert fault.planted() != (port.SOURCE / fault.file).read_text("utf-8")
        assert fault.files is True or fault.files.endswith("."), fault.name
        assert (port.FILES in fault.ways()) == (fault.files is True)


@pytest.mark.parametrize(("status", "caught"), [(1, ["cobs"]), (0, []), (2, [])])
def test_a_fault_is_caught_only_by_a_failed_requirement(port, status, caught):
    rows = [{"id": "cobs", "status": "failed"}, {"id": "mac", "status": "not examined"}]
    assert port.Outcome(status, {"requirements": rows}, "").failed() == caught
    assert port.Outcome(1, {}, "a traceback").failed() == []
