"""Describes the extension module `itbref._kernels` to cffi. setup.py runs this."""

import re
from pathlib import Path

from cffi import FFI

BACKENDS = Path("backends")

builder = FFI()
builder.cdef(re.sub(r"(?m)^#.*$", "", (BACKENDS / "itb.h").read_text(encoding="utf-8")))
builder.set_source(
    "itbref._kernels",
    '#include "itb.h"',
    include_dirs=[str(BACKENDS)],
    sources=sorted(str(path) for path in BACKENDS.glob("*.c")),
    depends=sorted(str(path) for path in BACKENDS.rglob("*.h")),
    # Python's own flags (-O3 -g) make these heavily inlined files several times slower to build.
    extra_compile_args=["-std=c11", "-O2", "-g0", "-fvisibility=hidden"],
    py_limited_api=True,
    # With no compiler the package still installs, with the reference alone.
    optional=True,
)
