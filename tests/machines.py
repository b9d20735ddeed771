"""The C backends under test: each tier of each usable one, and `avx512` emulated."""

import copy
import ctypes
import os
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path
from unittest import mock

import pytest

from itbref.backend import cpu, extension, selection
from itbref.backend.native import NativeBackend, overlay

ROOT = Path(__file__).parent.parent
EMULATED = "avx512-emulated"


def unavailable(reason):
    """Skip for a user. In CI, every tool must be there."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def tier_settings():
    """Return each tier's label, with its backend and its ITBREF_DISABLE_CPU_FEATURES.

    Upgrades replace different kernels, so it is enough to run all, none, and each alone.
    """
    tiers = {}
    for name, native in selection.NATIVE.items():
        optional = [feature for feature, _ in native.upgrades]
        for enabled in (optional, *([feature] for feature in optional), []):
            disabled = ",".join(feature for feature in optional if feature not in enabled)
            with mock.patch.dict(os.environ, ITBREF_DISABLE_CPU_FEATURES=disabled):
                if name in selection.available_backends():
                    tiers.setdefault(f"{name}-{selection.tier(name)}", (name, disabled))
    return tiers


TIERS = tier_settings()


@cache
def emulation_obstacle():
    if "aes" not in cpu.this_cpu().features:
        return "emulating avx512 needs a CPU with AES-NI"
    probe = ["cc", "-E", "-include", "simde/simde-arch.h", "-x", "c", os.devnull]
    if not shutil.which("cc") or subprocess.run(probe, capture_output=True).returncode:
        return "emulating avx512 needs a C compiler and SIMDe's headers (Debian: libsimde-dev)"
    return None


def emulated_table(name, *flags):
    """Compile one file of backends/, unchanged, over emulation/immintrin.h."""
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, f"{name}.so")
        flags = [*flags, "-maes", "-Wno-psabi", "-DITB_EMULATED", f"-I{ROOT}/tests/emulation"]
        source = ROOT / f"backends/{name}.c"
        subprocess.run(["cc", "-shared", "-fPIC", *flags, source, "-o", library], check=True)
        address = ctypes.addressof(ctypes.c_char.in_dll(ctypes.CDLL(library), f"itb_{name}"))
    return extension.ffi.cast("itb_kernels *", address)[0]


def emulated_avx512():
    tables = [
        emulated_table("avx512", "-O1", "-DITB_QUICK_BUILD"),
        emulated_table("avx512_ifma", "-O2"),
    ]
    cipher = selection.NATIVE["avx512"].noise_cipher
    return NativeBackend(EMULATED, overlay(tables), cipher, threads=1)


@cache
def native(label):
    """Return the backend of a tier, named by its label."""
    if label == EMULATED:
        if emulation_obstacle():
            unavailable(emulation_obstacle())
        return emulated_avx512()
    name, disabled = TIERS[label]
    with mock.patch.dict(os.environ, ITBREF_DISABLE_CPU_FEATURES=disabled):
        backend = selection.select(name, threads=1)
    backend.name = label
    return backend


def every_native(threads=1, slice_unit=None):
    """Return all that can run, so that one answer of the slow reference checks them all."""
    assert TIERS, extension.problem
    labels = [*TIERS] if emulation_obstacle() else [*TIERS, EMULATED]
    backends = [copy.copy(native(label)) for label in labels]
    for backend in backends:
        backend.threads, backend.slice_unit = threads, slice_unit or backend.slice_unit
    return backends
