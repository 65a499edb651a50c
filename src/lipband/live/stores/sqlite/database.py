"""A connection to a bandit's file: opening it, waiting for its locks, checkpoints, and its errors."""

import errno
import os
import random
import sqlite3
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any

from .... import _checks
from ...._version import __version__
from .anchor import Anchor, identity, is_adrift

APPLICATION_ID = int.from_bytes(b"LipB")
FORMAT = 2
SYNC = "FULL"  # each commit waits for the disk
PATIENCE = 60.0  # seconds to wait for another writer
PAUSE = 0.0002  # seconds between tries for a lock, at most, when the wait begins
CONTENDED = 0.05  # seconds after a wait for which other writers are taken to be about
DESCRIPTORS = 5  # that a connection needs

_dice = random.SystemRandom()  # so that children of one fork do not pause alike


class Database:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        if not isinstance(path, str | os.PathLike):
            raise TypeError(f"path must be the name of a file, got {_checks.show(path)}")
        self.name, self.path = os.fspath(path), Path(os.path.expanduser(path)).resolve()
        if self.path.is_dir():
            raise IsADirectoryError(errno.EISDIR, "path must name a file, got a folder", self.name)
        self._connection: sqlite3.Connection | None = None
        self._anchor: Anchor | None = None  # of the latest connection that could write
        self._frozen = self._closed = self._adrift = False
        self._last_wait = self._last_commit = -CONTENDED

    def create(
        self,
        tables: Iterable[str],
        settings: Mapping[str, str | bytes],
        insertions: Iterable[tuple[str, Sequence[object]]] = (),
    ) -> None:
        """An empty file counts as none: it is what a creator that was killed leaves."""
        if not self.path.parent.is_dir():
            raise FileNotFoundError(errno.ENOENT, "the folder for this file does not exist", self.name)
        exists = FileExistsError(errno.EEXIST, "a new bandit never overwrites a file", self.name)
        if self.path.exists() and self.path.stat().st_size:
            raise exists
        with closing(self._open("mode=rwc")) as connection:
            self._run(connection, f"PRAGMA synchronous = {SYNC}")
            self._run(connection, "BEGIN IMMEDIATE")
            if self._run(connection, "SELECT * FROM sqlite_master"):
                raise exists
            for suffix in ("-wal", "-shm"):  # a deleted bandit's, which may still be open
                Path(f"{self.path}{suffix}").unlink(missing_ok=True)
            for statement in (
                f"PRAGMA application_id = {APPLICATION_ID}",
                f"PRAGMA user_version = {FORMAT}",
                *tables,
            ):
                self._run(connection, statement)
            for setting in settings.items():
                self._run(connection, "INSERT INTO settings VALUES (?, ?)", setting)
            for statement, values in insertions:
                self._run(connection, statement, values)
            self._run(connection, "COMMIT")

    def query(self, statement: str, *values: object) -> list[Any]:
        rows = self._run(self._connection or self._connect(), statement, values)
        if self._frozen:  # it would never notice a change to the file
            self.disconnect()
        return rows

    def insert(self, statement: str, rows: Iterable[Sequence[object]]) -> int:
        try:
            return (self._connection or self._connect()).executemany(statement, rows).rowcount
        except sqlite3.Error as error:
            raise self._explain(error) from error

    def begin(self) -> None:
        """Take the write lock. SQLite has no queue for it, so whoever has just had it lets others in."""
        self.check_in_place()
        now = time.monotonic()
        if now - self._last_wait < CONTENDED and now - self._last_commit < PAUSE:
            time.sleep(PAUSE / 2)
        self.query("BEGIN IMMEDIATE")

    def begin_optional(self) -> None:
        """For work that can be left out, and so does not wait long for another writer."""
        self.check_in_place()
        self._run(self._connection or self._connect(), "BEGIN IMMEDIATE", patience=min(PATIENCE, 1))

    def commit(self) -> None:
        self.query("COMMIT")
        self._last_commit = time.monotonic()
        self.check_in_place()

    def rollback(self) -> None:
        if self._connection and self._connection.in_transaction:
            self.query("ROLLBACK")

    def checkpoint(self) -> None:
        """Fold the write-ahead log into the file. Its failure is no error: the log has everything.

        SQLite before 3.51.3 can lose commits if one restarts the log while a checkpoint is starting (its
        "WAL-reset bug"). So automatic checkpoints are off, and this one runs under the write lock. A
        connection cannot checkpoint in a transaction, so a second one does it. The checkpoint that SQLite
        runs itself, as the last connection closes, has the whole file locked.
        """
        try:
            with suppress(OSError, ValueError):
                self.begin_optional()
                with closing(self._open("mode=rw")) as second:
                    self._configure(second)
                    self._run(second, "PRAGMA wal_checkpoint(PASSIVE)")
                self.rollback()
        finally:
            self.rollback()

    def check_in_place(self) -> None:
        if self._connection and self._anchor and not self._anchor.holds():
            self._adrift = True
            self.disconnect()
        if self._adrift and not self._closed:
            raise self._moved()

    def disconnect(self) -> None:
        """A child of fork() would inherit SQLite's belief that it holds the locks, but not the locks."""
        connection, anchor = self._connection, self._anchor
        if not connection or connection.in_transaction:
            return
        self._connection = None
        if anchor and anchor.holds():
            anchor.unlock()  # so that the last connection to close can fold the log in, and delete it
        elif anchor and not anchor.superseded():
            # The log does not follow a renamed file, so its content must. This mode takes the write lock.
            with suppress(sqlite3.Error):
                connection.execute(f"PRAGMA busy_timeout = {1000 * PATIENCE:.0f}")
                connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        connection.close()
        if anchor:
            anchor.release()

    def close(self) -> None:
        if self._connection and not self._connection.in_transaction and self._anchor and self._anchor.holds():
            self.checkpoint()
        self._closed = True
        self.disconnect()

    def damaged(self, cause: object) -> ValueError:
        return ValueError(f"{self.name!r} is damaged ({cause}); restore it from a copy")

    def __del__(self) -> None:
        if getattr(self, "_connection", None):
            self.disconnect()

    def _run(
        self,
        connection: sqlite3.Connection,
        statement: str,
        values: Sequence[object] = (),
        patience: float = 0,
    ) -> list[Any]:
        """Waits for a lock itself. SQLite's own waiting is deaf to Ctrl-C, and too slow to get a turn."""
        start = None
        while True:
            try:
                return connection.execute(statement, values).fetchall()
            except sqlite3.Error as error:
                self._last_wait = now = time.monotonic()
                start = start or now
                if _code(error) != sqlite3.SQLITE_BUSY or now - start > (patience or PATIENCE):
                    raise self._explain(error) from error
            time.sleep(_dice.random() * min(PAUSE + (now - start) / 200, 0.02))

    def _open(self, options: str) -> sqlite3.Connection:
        uri = f"{self.path.as_uri()}?{options}"
        try:
            return sqlite3.connect(uri, timeout=0, isolation_level=None, check_same_thread=False, uri=True)
        except sqlite3.Error as error:
            raise self._explain(error) from error

    def _configure(self, connection: sqlite3.Connection) -> None:
        for pragma in (
            f"synchronous = {SYNC}",
            "fullfsync = ON",
            "trusted_schema = OFF",
            "wal_autocheckpoint = 0",
        ):
            self._run(connection, f"PRAGMA {pragma}")

    def _connect(self) -> sqlite3.Connection:
        if self._closed:
            raise ValueError(f"the bandit in {self.name!r} is closed")
        file = identity(str(self.path))
        if self._adrift or (self._anchor and self._anchor.file != file) or is_adrift(file):
            raise self._moved()
        if file is None:
            raise FileNotFoundError(errno.ENOENT, "there is no such bandit file", self.name)
        # An ordinary connection may write to a database as it opens or closes it, so look first with one
        # that cannot. Not with open(): closing that would drop this process's locks on the file.
        with closing(self._open("immutable=1")) as peek:
            self._run(peek, "PRAGMA writable_schema = ON")  # or a checkpoint under way looks like damage
            self._identify(peek)
            self._check_size(peek)
        # Without the right to write, SQLite fails to make its side files, or leaves some that block writers.
        writable = os.access(self.path, os.W_OK) and os.access(self.path.parent, os.W_OK)
        self._frozen = not writable and not os.path.exists(f"{self.path}-wal")
        connection = self._open("immutable=1" if self._frozen else "mode=rw")
        try:
            self._identify(connection)
            self._configure(connection)
            if writable:
                self._run(connection, "PRAGMA journal_size_limit = 16777216")
                self._run(connection, "PRAGMA journal_mode = WAL")  # one sync a commit, and no reader blocks
                self._identify(connection)  # this read opens the side files of a new database
                self._anchor = Anchor(self.path)
        except BaseException:
            connection.close()
            raise
        self._connection = connection
        return connection

    def _check_size(self, connection: sqlite3.Connection) -> None:
        """SQLite reads a page's missing end as zeros. Only a log can mend one, after a failed checkpoint."""
        size, ((page,),) = self.path.stat().st_size, self._run(connection, "PRAGMA page_size")
        log = Path(f"{self.path}-wal")
        if size % page and not (log.exists() and log.stat().st_size):
            raise self.damaged(f"its {size:,} bytes are no whole number of pages of {page:,}")

    def _identify(self, connection: sqlite3.Connection) -> None:
        if self._run(connection, "PRAGMA application_id") != [(APPLICATION_ID,)]:
            what = "another program's database" if self.path.stat().st_size else "empty"
            raise ValueError(f"{self.name!r} is not a lipband file: it is {what}")
        ((found,),) = self._run(connection, "PRAGMA user_version")
        if found > FORMAT:
            raise ValueError(
                f"{self.name!r} has format {found}, which is newer than the format {FORMAT} of "
                f"lipband {__version__}; upgrade lipband to open it"
            )
        if found < 1:
            raise self.damaged(f"its format version is {found}")

    def _moved(self) -> OSError:
        cause = "the file or its -wal was moved, deleted or replaced while open; close it and open it again"
        return OSError(errno.ESTALE, cause, self.name)

    def _explain(self, error: sqlite3.Error) -> Exception:
        match _code(error):
            case sqlite3.SQLITE_NOTADB:
                return ValueError(f"{self.name!r} is not a lipband file, or its start is damaged")
            case sqlite3.SQLITE_TOOBIG:
                return ValueError(f"a space must take at most 10^9 bytes to be stored in {self.name!r}")
            case sqlite3.SQLITE_FULL:
                return OSError(errno.ENOSPC, "the disk is full, so nothing was recorded", self.name)
            case sqlite3.SQLITE_READONLY:
                return PermissionError(errno.EACCES, "the file is read-only; nothing was recorded", self.name)
            case sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_PERM:
                return self._why_not_opened()
            case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_PROTOCOL:
                return TimeoutError(errno.ETIMEDOUT, f"the file stayed locked for {PATIENCE:g} s", self.name)
            case sqlite3.SQLITE_IOERR:
                return OSError(errno.EIO, "the disk failed, or is full", self.name)
        return self.damaged(error)

    def _why_not_opened(self) -> OSError:
        """Python does not pass on the system's reason, so see whether the descriptors have run out."""
        try:
            with ExitStack() as files:
                for _ in range(DESCRIPTORS):
                    files.enter_context(open(os.devnull, "rb"))
        except OSError as error:
            return OSError(error.errno, error.strerror, self.name)
        return PermissionError(errno.EACCES, "the file or its folder cannot be opened", self.name)


def is_database(path: Path) -> bool:
    """Whether this is a SQLite file of any program's."""
    if not path.is_file() or not path.stat().st_size:
        return False
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)) as connection:
            return connection.execute("PRAGMA page_count").fetchall() != [(0,)]
    except sqlite3.Error as error:
        return _code(error) == sqlite3.SQLITE_CORRUPT


def _code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF
