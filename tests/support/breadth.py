"""How much a run of the tests tries: its profile, its vectors, and what is left to `thorough`."""

import os
import shlex
from pathlib import Path
from typing import NamedTuple

import pytest


class Profile(NamedTuple):
    examples: int  # of a test that has `@given`
    crosscheck_examples: int  # as `itbref crosscheck --examples`, where the reference is slow
    seeded: bool = True


PROFILES = {
    "quick": Profile(100, 20),
    "thorough": Profile(100, 100),
    "long": Profile(1500, 1500, seeded=False),
    "emulated": Profile(20, 20),
    "brief": Profile(5, 5),
}
PROFILE = PROFILES[os.environ.get("HYPOTHESIS_PROFILE", "quick")]

# Vector files beyond the project's own.
MORE_VECTORS = [*map(Path, shlex.split(os.environ.get("ITBREF_TEST_VECTORS", "")))]

# These take minutes under an emulator, and reach no kernel that the other files do not.
SAME_KERNELS = ["conformance-interlocked.json", "conformance-locksoup.json"]


def case(*values, quick, id=None):
    """Return a case for `parametrize`. Unless it is quick, only `tox -e thorough` runs it."""
    return pytest.param(*values, id=id, marks=() if quick else pytest.mark.thorough)
