"""Choosing a backend. The environment is read at each selection, never at import."""

import os
import warnings
from collections.abc import Collection, Mapping
from functools import cache
from typing import Any, NamedTuple

from ..errors import BackendError
from ..reference.randomness import NoiseCipher
from ..reference.stages import REFERENCE, Backend
from . import cpu, extension
from .native import NativeBackend, overlay
from .threads import usable_cpus

BACKEND_VARIABLE = "ITBREF_BACKEND"
THREADS_VARIABLE = "ITBREF_THREADS"
DISABLE_VARIABLE = "ITBREF_DISABLE_CPU_FEATURES"

MAX_THREADS = 1024


class Native(NamedTuple):
    """A C backend. Its table of kernels is `itb_NAME` in backends/itb.h."""

    architecture: str | None  # None for any
    needs: tuple[str, ...]
    # Optional features, each with a table of the kernels that it improves.
    upgrades: tuple[tuple[str, str], ...] = ()


# All that a file's target pragma lets the compiler use, the implied sets included.
AVX2 = ("sse3", "ssse3", "sse4.1", "sse4.2", "popcnt", "aes", "avx", "avx2")
AVX512 = ("avx512f", "avx512bw", "avx512dq", "avx512vl", "avx512vbmi", "avx512vbmi2")

NATIVE = {
    "portable": Native(None, ()),
    "avx2": Native(
        cpu.X86_64,
        AVX2,
        (("vaes", "itb_avx2_vaes"), ("bmi2", "itb_avx2_pext"), ("sha", "itb_avx2_sha")),
    ),
    "avx512": Native(
        cpu.X86_64,
        (*AVX2, "fma", "f16c", "bmi2", "gfni", "vaes", *AVX512),
        (("avx512ifma", "itb_avx512_ifma"),),
    ),
    "neon": Native(cpu.AARCH64, ("asimd",), (("aes", "itb_neon_aes"), ("sha2", "itb_neon_sha"))),
}

NAMES = (REFERENCE.name, *NATIVE)  # from slowest to fastest


def disabled_features() -> frozenset[str]:
    """Return the features that the environment turns off."""
    names = frozenset(os.environ.get(DISABLE_VARIABLE, "").lower().replace(",", " ").split())
    if unknown := sorted(names.difference(cpu.FEATURE_NAMES)):
        raise BackendError(
            f"{DISABLE_VARIABLE} names the unknown feature {unknown[0]!r};"
            f" choose from {', '.join(cpu.FEATURE_NAMES)}"
        )
    return names


def obstacle(name: str) -> str | None:
    """Return why a backend cannot run here, or None if it can."""
    if name == REFERENCE.name:
        return None
    if extension.problem:
        return extension.problem
    (architecture, needs, _), here, disabled = NATIVE[name], cpu.this_cpu(), disabled_features()
    if architecture not in (None, here.architecture):
        return f"it is for {architecture}, and this CPU is {here.architecture}"
    if absent := [feature for feature in needs if feature not in here.features]:
        return f"this CPU or its operating system lacks {', '.join(absent)}"
    if turned_off := [feature for feature in needs if feature in disabled]:
        return f"{DISABLE_VARIABLE} turns off {', '.join(turned_off)}"
    return None


def upgrades(name: str) -> dict[str, str]:
    """Return the optional features that a backend uses here, each with its table."""
    if name not in NATIVE:
        return {}
    usable = cpu.this_cpu().features - disabled_features()
    return {feature: table for feature, table in NATIVE[name].upgrades if feature in usable}


def tier(name: str) -> str:
    """Name the tier at which a backend runs here: its optional features, or `base`."""
    return "+".join(upgrades(name)) or "base"


def description(name: str) -> str:
    """Say at which tier a usable backend runs, and what it rests on."""
    if name not in NATIVE:
        return "pure Python"
    needs = NATIVE[name].needs
    return f"tier {tier(name)}; " + (f"has {', '.join(needs)}" if needs else "needs no CPU feature")


def available_backends() -> tuple[str, ...]:
    """Return the names of the backends that can run here, from slowest to fastest."""
    return tuple(name for name in NAMES if obstacle(name) is None)


def requested_backend() -> str:
    """Return the name in ITBREF_BACKEND, or `auto`."""
    return os.environ.get(BACKEND_VARIABLE, "").strip().lower() or "auto"


def default_backend() -> str:
    """Return the name that `backend=None` selects. Raises BackendError if it cannot run."""
    return resolve(requested_backend(), named_by=BACKEND_VARIABLE)


def resolve(requested: str, named_by: str = "backend") -> str:
    """Return the usable backend that a name or `auto` stands for."""
    name = requested.lower()
    if name == "auto":
        return next(name for name in reversed(NAMES) if obstacle(name) is None)
    if name in NAMES and obstacle(name) is None:
        return name
    why = f"cannot run: {obstacle(name)}" if name in NAMES else "does not exist"
    usable = ", ".join(available_backends())
    raise BackendError(f"{named_by} {requested!r} {why}; usable here: {usable}")


def requested_threads() -> int | None:
    """Return the number in ITBREF_THREADS, if there is one."""
    text = os.environ.get(THREADS_VARIABLE, "").strip()
    if not text:
        return None
    if not (text.isdecimal() and len(text) < 10 and 1 <= int(text) <= MAX_THREADS):
        raise BackendError(f"{THREADS_VARIABLE} must be from 1 to {MAX_THREADS}, not {text!r}")
    return int(text)


def select(backend: str | Backend | None = None, threads: int | None = None) -> Backend:
    """Return a backend. An argument wins over the environment; an object is taken as it is."""
    if threads is not None:
        if type(threads) is not int:
            raise TypeError("threads must be an integer or None")
        if not 1 <= threads <= MAX_THREADS:
            raise ValueError(f"threads must be from 1 to {MAX_THREADS}")
    if not (backend is None or isinstance(backend, str)):
        # Checking a protocol method by method is slow, and its subclasses need no check.
        if Backend not in type(backend).__mro__ and not isinstance(backend, Backend):
            raise TypeError("backend must be a name, a Backend object or None")
        return backend

    name = default_backend() if backend is None else resolve(backend)
    if name == REFERENCE.name:
        if extension.problem and (backend or requested_backend()).lower() == "auto":
            message = f"only the slow reference backend is usable: {extension.problem}"
            warnings.warn(message, RuntimeWarning, stacklevel=3)
        return REFERENCE

    return native(name, threads or requested_threads() or usable_cpus())


def native(name: str, threads: int, without: str | None = None) -> NativeBackend:
    """Return a C backend that is known to be usable, optionally without one of its upgrades."""
    used = {feature: table for feature, table in upgrades(name).items() if feature != without}
    cipher = noise_cipher((*NATIVE[name].needs, *used))
    return NativeBackend(name, kernels(f"itb_{name}", *used.values()), cipher, threads)


def noise_cipher(features: Collection[str]) -> NoiseCipher:
    """Return the faster keystream for kernels that use these features."""
    return "aes256-ctr" if "aes" in features else "chacha20"


@cache  # Each puzzle selects a backend, and may take only microseconds to solve.
def kernels(*tables: str) -> Mapping[str, Any]:
    """Return the kernels of the named tables."""
    return overlay(getattr(extension.lib, table) for table in tables)
