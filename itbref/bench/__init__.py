"""The benchmark: first agree with the reference, then measure (docs/benchmarks.md)."""
