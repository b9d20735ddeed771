"""The compiled kernels, if they were built."""

from importlib import import_module
from typing import Any

ffi: Any = None
lib: Any = None
problem: str | None = None  # why there are none

try:
    _kernels = import_module("itbref._kernels")
except ImportError as error:
    from pathlib import Path

    problem = (
        f"the C extension is missing ({error}): {Path(__file__).parents[1]} is a source tree,"
        " or was installed without a working C compiler"
    )
else:
    ffi, lib = _kernels.ffi, _kernels.lib


def require(condition: bool, message: str) -> None:
    """Refuse arguments that break a kernel's contract."""
    if not condition:
        raise ValueError(message)
