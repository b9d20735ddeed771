"""A replay store in a file, for the processes of one host (Puzzles 8.3, 8.5)."""

import os
import stat
import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from .._lazy import fork_lock, sqlite3
from .._paths import blaming
from .._secrets import without_secrets
from ..errors import PuzzleError
from .arguments import seconds
from .stores import DROPPED, OLDER_THAN_LOSS, Answer, Entry, batch_of_one, only_answer

APPLICATION_ID = int.from_bytes(b"itbr")
SCHEMA = (
    f"PRAGMA application_id = {APPLICATION_ID}",
    "CREATE TABLE ids (id BLOB PRIMARY KEY, expires INTEGER, drop_time INTEGER) WITHOUT ROWID",
    "CREATE INDEX by_drop_time ON ids (drop_time)",
    # The latest expiry of an id that was dropped, and the latest issue time of one that was lost.
    "CREATE TABLE marks (dropped INTEGER, floor REAL)",
)

# A second file holds the latest issue time that was recorded. It tells a database that has been
# deleted or emptied from one that is new, and gives its floor.
LATEST_SUFFIX, LATEST = "-latest", struct.Struct(">d")

# Held while a database is open. A connection must not cross a fork, and closing any descriptor of
# a file releases the locks that the whole process has on it.
IN_USE = fork_lock()


class SqliteStore:
    """Ids in an SQLite database, which is made with mode 0600 when it is first used.

    An id is on the disk before its solution is accepted. Nothing stays open between calls.
    `timeout` is in seconds, for each wait for another thread or process.
    """

    __slots__ = ("__weakref__", "_latest", "_path", "_timeout")

    def __init__(self, path: str | os.PathLike[str], *, timeout: float = 10.0) -> None:
        self._path = Path(os.path.realpath(path))
        self._timeout = seconds("timeout", timeout)
        self._latest = -1.0  # as in the second file, in case both are deleted

    @property
    def occupancy(self) -> int:
        """The number of ids held. Old ones are dropped by the next `record`."""
        with self._transaction() as database:
            return int(database.execute("SELECT count(*) FROM ids").fetchone()[0])

    def record(self, replay_id: bytes, expires: int, now: int, lifetime: int) -> bool:
        """See `Store.record`."""
        return only_answer(self.record_entries(*batch_of_one(replay_id, expires, now, lifetime)))

    def record_entries(
        self, entries: Sequence[Entry], now: int, clock: Callable[[], float]
    ) -> list[Answer]:
        """Record a gate's batch, in one transaction."""
        answers: list[Answer] = []
        issue_times = []
        with self._transaction() as database:
            dropped, floor = drop_old_ids(database, now)
            for replay_id, expires, lifetime, issued in entries:
                if database.execute("SELECT 1 FROM ids WHERE id = ?", [replay_id]).fetchone():
                    answers.append(False)
                elif expires <= dropped:
                    answers.append(PuzzleError("expired", DROPPED))
                elif issued is not None and issued <= floor:
                    answers.append(PuzzleError("expired", OLDER_THAN_LOSS))
                else:
                    row = replay_id, expires, now + lifetime
                    database.execute("INSERT INTO ids VALUES (?, ?, ?)", row)
                    issue_times.append(now if issued is None else issued)
                    answers.append(True)
            if issue_times:
                self._advance_latest(max(issue_times))
        return answers

    @contextmanager
    def _transaction(self) -> Iterator[Any]:
        """Yield the database to one caller at a time, and turn its failures into refusals."""
        if not IN_USE.acquire(timeout=self._timeout):
            raise self._failure("another thread has kept it busy")
        try:
            with open(open_private(self._path), "rb") as file:
                if os.fstat(file.fileno()).st_size == 1:  # SQLite would take it for empty.
                    raise self._failure("file is not a database")
            uri = f"{self._path.as_uri()}?mode=rw"
            connection = sqlite3.connect(uri, self._timeout, isolation_level=None, uri=True)
            with closing(connection) as database:
                database.execute("PRAGMA synchronous = EXTRA")  # This syncs the folder too.
                database.execute("BEGIN IMMEDIATE")
                self._prepare(database)
                yield database
                database.execute("COMMIT")
        except OSError as error:
            raise self._failure(error.strerror or str(error)) from error
        except sqlite3.Error as error:
            raise self._failure(str(error)) from error
        finally:
            IN_USE.release()

    def _prepare(self, database: Any) -> None:
        """Give an empty database its tables. Leave another program's as it is."""
        (application,) = database.execute("PRAGMA application_id").fetchone()
        if application == APPLICATION_ID:
            return
        if application or database.execute("SELECT 1 FROM sqlite_master").fetchone():
            raise self._failure("it is another program's database")
        for statement in SCHEMA:
            database.execute(statement)
        database.execute("INSERT INTO marks VALUES (-1, ?)", [self._advance_latest(-1)])

    def _advance_latest(self, issued: float) -> float:
        """Raise the time in the second file to `issued`, and return it. Call in a transaction."""
        with open(open_private(Path(f"{self._path}{LATEST_SUFFIX}")), "r+b") as file:
            content = file.read(LATEST.size + 1)
            if len(content) not in (0, LATEST.size):
                raise self._failure(f"its file {LATEST_SUFFIX} is damaged")
            stored: float = LATEST.unpack(content)[0] if content else -1
            self._latest = max(self._latest, stored, issued)
            if self._latest != stored:
                file.seek(0)
                file.write(LATEST.pack(self._latest))
                file.flush()
                os.fsync(file)
        return self._latest

    def _failure(self, why: str) -> PuzzleError:
        shown = without_secrets(str(self._path))
        return PuzzleError("unavailable", f"cannot use the replay store {shown}: {why}")

    def __repr__(self) -> str:
        return f"<SqliteStore {without_secrets(str(self._path))!r}>"


def drop_old_ids(database: Any, now: int) -> tuple[int, float]:
    """Forget the ids whose time has come, and return the marks."""
    old = "FROM ids WHERE drop_time <= ?"
    (expires,) = database.execute(f"SELECT max(expires) {old}", [now]).fetchone()
    if expires is not None:
        database.execute("UPDATE marks SET dropped = max(dropped, ?)", [expires])
        database.execute(f"DELETE {old}", [now])
    dropped, floor = database.execute("SELECT dropped, floor FROM marks").fetchone()
    return dropped, floor


def open_private(path: Path) -> int:
    """Return a descriptor of a regular file, which is made with mode 0600 if it is missing."""
    with blaming(path):
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW | os.O_NOCTTY, 0o600)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError("it is not a regular file")
    return descriptor
