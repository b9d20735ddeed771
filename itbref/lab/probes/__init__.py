"""The probes behind `lab.probe` (docs/probes.md). `run.py` lists them.

A probe is a function that yields `Count`s. Under an ideal hash, each must count independent trials
of a known chance, or of at most that chance. Counts may depend on one another in any way.
"""
