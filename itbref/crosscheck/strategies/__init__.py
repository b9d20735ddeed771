"""Hypothesis strategies aimed at the edges of the stages (docs/crosscheck.md lists them)."""

from .cipher import (
    extreme_ranks,
    hashes,
    keys,
    keystreams,
    lanes,
    messages,
    paths,
    seeds,
    sessions,
    stripes,
)
from .data import contents, counts, extreme_words
from .puzzles import powers, searches, submissions, verifiers

__all__ = [
    "contents",
    "counts",
    "extreme_ranks",
    "extreme_words",
    "hashes",
    "keys",
    "keystreams",
    "lanes",
    "messages",
    "paths",
    "powers",
    "searches",
    "seeds",
    "sessions",
    "stripes",
    "submissions",
    "verifiers",
]
