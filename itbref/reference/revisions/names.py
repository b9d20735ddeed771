"""The names of the revisions, as a type. `itbref` exports it."""

from typing import Literal, TypeAlias

RevisionName: TypeAlias = Literal["frozen", "interlocked", "locksoup"]
