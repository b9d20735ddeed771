"""The benchmark: first agree with the reference, then measure (docs/benchmarks.md).

`sections` measures into `results`, which is plain data. `report` renders that data alone, so it
needs neither the machine that was measured nor its backends.
"""
