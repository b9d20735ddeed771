"""Verdicts on a backend, a port or a tool, requirement by requirement (docs/porting.md).

ledger.py keeps account of the cases, and formats.py writes the verdict. suite.py has the cases that
go to a port, and trials.py those that go to a tool as whole files. inside.py and randomness.py
examine what a sender has written.
"""
