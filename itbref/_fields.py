"""Reading JSON objects field by field, with errors that name the field and never its value."""

import re
from collections.abc import Collection
from typing import Any, NoReturn, Self, TypeVar

from ._files import parse_json
from .errors import KeyFileError

T = TypeVar("T")

KINDS = {
    str: "a string",
    int: "an integer",
    bool: "true or false",
    list: "a list",
    dict: "an object",
}


def repeated(name: str, _: object) -> KeyFileError:
    """Return the error for a field that appears twice, which is ambiguous."""
    return KeyFileError(f"{shown(name)}: the field appears twice")


def shown(name: str) -> str:
    """Return a field's name as a message may hold it. A damaged file may have a secret there."""
    if not re.fullmatch(r"(?s).{0,7}|[a-z_ -]{1,24}\d?", name):
        return f"(a name of {len(name)} characters)"
    return name if re.fullmatch(r"\w+", name, re.ASCII) else ascii(name)


class Fields:
    """One object. Each field is taken once, and `finish` refuses any that is left."""

    def __init__(self, values: dict[str, Any], path: str = "") -> None:
        self._values = dict(values)
        self._path = path

    @classmethod
    def parse(cls, text: str | bytes, limit: int) -> Self:
        """Return the object that `text` holds."""
        try:
            document = text.removeprefix("\ufeff") if isinstance(text, str) else text
            values = parse_json(document, limit, repeated)
        except ValueError as error:
            raise KeyFileError(f"not a key file: {error}") from None
        if not isinstance(values, dict):
            raise KeyFileError("not a key file: it must hold a JSON object")
        return cls(values)

    def refuse(self, name: str, problem: str) -> NoReturn:
        """Raise the error for a field."""
        raise KeyFileError(f"{self._path}{name}: {problem}") from None

    def has(self, name: str) -> bool:
        """Return whether a field is there to be taken."""
        return name in self._values

    def optional(self, name: str, kind: type[T]) -> T:
        """Take a field that a writer leaves out when it is empty or zero."""
        return self.required(name, kind) if self.has(name) else kind()

    def required(self, name: str, kind: type[T]) -> T:
        """Take a field that must be there."""
        if not self.has(name):
            self.refuse(name, "the field is missing")
        value = self._values.pop(name)
        if type(value) is not kind:
            self.refuse(name, f"must be {KINDS[kind]}")
        return value

    def one_of(self, name: str, allowed: Collection[T]) -> T:
        """Take a field that has one of a few values."""
        value = self.required(name, type(next(iter(allowed))))
        self.check_one_of(name, value, allowed)
        return value

    def check_one_of(self, name: str, value: object, allowed: Collection[object]) -> None:
        """Refuse a field unless its value is allowed."""
        if value not in list(allowed):
            choices = ", ".join(map(str, allowed))
            self.refuse(name, f"must be {'one of ' if len(allowed) > 1 else ''}{choices}")

    def hexadecimal(self, name: str) -> bytes:
        """Take an optional string of hex digits."""
        digits = self.optional(name, str)
        if len(digits) % 2 or not re.fullmatch("[0-9a-fA-F]*", digits):
            self.refuse(name, "must be an even number of hexadecimal digits")
        return bytes.fromhex(digits)

    def child(self, name: str) -> Self:
        """Take a nested object."""
        return type(self)(self.required(name, dict), f"{self._path}{name}.")

    def finish(self) -> None:
        """Refuse any field that nothing has taken."""
        for name in self._values:
            self.refuse(shown(name), "unknown field")
