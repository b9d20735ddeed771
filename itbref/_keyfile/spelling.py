"""The spellings of a key file's JSON that upstream's decoder, Go's, accepts (Session 2.5)."""

import re
from base64 import b64decode, b64encode
from typing import Any, Self

from .._fields import Fields

# Under Unicode's simple folding, only these are an ASCII letter in another case.
FOLDING = str.maketrans(
    "ABCDEFGHIJKLMNOPQRSTUVWXYZ\u212a\u017f",  # the Kelvin sign and the long s
    "abcdefghijklmnopqrstuvwxyzks",
)


class BlobFields(Fields):
    """An object whose names may be in any letter case, and in which null stands for absent."""

    def __init__(self, values: dict[str, Any], path: str = "") -> None:
        super().__init__(values, path)
        self._spellings: dict[str, list[str]] = {}
        for spelling in values:
            self._spellings.setdefault(spelling.translate(FOLDING), []).append(spelling)

    @classmethod
    def parse(cls, text: str | bytes, limit: int) -> Self:
        """Return the object that `text` holds. Bytes that are not UTF-8 may be in its strings."""
        if not isinstance(text, str) and len(text) <= limit and re.match(rb'\s*\{\s*"', text):
            text = text.decode(errors="surrogateescape")
        return super().parse(text, limit)

    def has(self, name: str) -> bool:
        """Look for a field. A name that nothing looks for stays as it is spelt, and is unknown."""
        spellings = self._spellings.pop(name, [])
        if len(spellings) > 1:
            self.refuse(name, "the field appears twice, in different letter case")
        if spellings and (value := self._values.pop(spellings[0])) is not None:
            self._values[name] = value
        return super().has(name)

    def text(self, name: str) -> str:
        """Take optional free text. What is not Unicode becomes the replacement character."""
        return re.sub("[\ud800-\udfff]", "\ufffd", self.optional(name, str))

    def names(self, name: str) -> list[Any]:
        """Take an optional list of names. One whose entries are all empty counts as absent."""
        names = self.optional(name, list)
        return [] if all(entry in ("", None) for entry in names) else names

    def binary(self, name: str, exact: bool = False) -> bytes:
        """Take optional bytes. If `exact`, the spare bits of their last base64 digit are zero."""
        if self.has(name) and type(self._values[name]) is list:
            numbers = [0 if entry is None else entry for entry in self.required(name, list)]
            if not all(type(number) is int and 0 <= number <= 255 for number in numbers):
                self.refuse(name, "as a list, must hold integers from 0 to 255")
            return bytes(numbers)

        text = re.sub("[\r\n]", "", self.optional(name, str))
        try:
            value = b64decode(text, validate=True)
        except ValueError:
            self.refuse(name, "must be standard base64, with padding")
        written = b64encode(value).decode()
        if len(text) != len(written):  # Some Pythons allow `=` after a whole group of digits.
            self.refuse(name, "must be standard base64, and has padding that it does not need")
        if exact and text != written:
            self.refuse(name, "its last digit is damaged; restore the key from a copy")
        return value
