"""The process of one Python target. run.py starts it.

harness.py NAME seed FOLDER        writes the seeds
harness.py NAME fuzz ARGUMENT...   runs atheris, with libFuzzer's arguments
harness.py NAME measure FOLDER     prints which lines of the parsers the inputs reach
"""

import sys
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from random import Random

from fuzzers import FUZZERS, SENDING

NAME, ACTION, *ARGUMENTS = sys.argv[1:]
SPEC = find_spec("itbref")  # found, but not yet imported
assert SPEC
PACKAGE = Path(str(SPEC.origin)).parent
PARSERS = [PACKAGE / f"{module.replace('.', '/')}.py" for module in FUZZERS[NAME].parsers]


def seed(folder: str) -> None:
    for number, data in enumerate(import_module(f"fuzz_{NAME}").seeds()):
        Path(folder, f"seed-{number}").write_bytes(data)


def fuzz(*arguments: str) -> None:
    import atheris

    # Counting in the hashes and the pixel loops would be slow, and would guide it nowhere.
    others = [path.relative_to(PACKAGE.parent) for path in {*PACKAGE.rglob("*.py")} - {*PARSERS}]
    excluded = [".".join(path.with_suffix("").parts).removesuffix(".__init__") for path in others]
    with atheris.instrument_imports(include=["itbref"], exclude=excluded):
        target = import_module(f"fuzz_{NAME}")

    def mutate(data: bytes, longest: int, number: int) -> bytes:
        def mutate_bytes(part: bytes) -> bytes:
            return bytes(atheris.Mutate(part, max(longest, len(part))))

        return bytes(target.mutate(data, Random(number), mutate_bytes)[:longest])

    options = {"custom_mutator": mutate} if hasattr(target, "mutate") else {}
    atheris.Setup([sys.argv[0], *arguments], target.check, **options)
    atheris.Fuzz()


def measure(folder: str) -> None:
    from coverage import Coverage

    coverage = Coverage(data_file=None, config_file=False, include=list(map(str, PARSERS)))
    coverage.exclude(SENDING)
    with coverage.collect():
        target = import_module(f"fuzz_{NAME}")
        for path in Path(folder).iterdir():
            target.check(path.read_bytes())
    for path in PARSERS:
        _, lines, _, missed, ranges = coverage.analysis2(str(path))
        reached = f"{len(lines) - len(missed)} of {len(lines)} lines"
        print(f"{path.relative_to(PACKAGE)}: {reached}; missed: {ranges or 'none'}")


if not __debug__:
    sys.exit("the oracles are assertions, which -O and PYTHONOPTIMIZE remove")
ACTIONS: dict[str, Callable[..., None]] = {"seed": seed, "fuzz": fuzz, "measure": measure}
ACTIONS[ACTION](*ARGUMENTS)
