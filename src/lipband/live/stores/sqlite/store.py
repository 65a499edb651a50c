"""The file's tables. docs/file-format.md describes them."""

import itertools
import os
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from operator import itemgetter
from typing import Any, Self

from ....policies import Policy
from ....spaces import Space
from ...events import BadEvent, Event, Observed
from ...settings import Settings
from .. import snapshots
from ..base import Snapshot, Store
from ..contents import Contents
from ..descriptions import explaining_errors, read_settings, write_settings
from ..rows import COLUMNS, DETAILS, Rows
from .database import FORMAT, Database

TABLES = [
    "CREATE TABLE settings (name TEXT PRIMARY KEY, value NOT NULL)",
    "CREATE TABLE events (id INTEGER PRIMARY KEY, time REAL NOT NULL, kind TEXT NOT NULL, "
    "trial INTEGER, arm, reward REAL, region TEXT, batch INTEGER)",
    "CREATE TABLE snapshot (event INTEGER NOT NULL, checksum BLOB NOT NULL, state BLOB NOT NULL)",
]
# `events` keeps its columns, since a process of an earlier release may still be writing to it.
ADDED_IN_FORMAT_2 = [
    "CREATE TABLE details (id INTEGER PRIMARY KEY, context, key TEXT, held_out INTEGER, "
    "change TEXT, change_numbers BLOB)",
    "CREATE INDEX keys ON details (key) WHERE key IS NOT NULL",
    "CREATE INDEX closings ON events (trial) WHERE kind <> 'ask' AND trial IS NOT NULL",
]
MOST_CHECKED = 2**24  # bytes; checking every page of a larger file would slow its opening
ROWS_AT_ONCE = 500
CHECKPOINT_SPACING = 700  # rows; one at a time, they take about 1,000 pages of the write-ahead log


class SqliteStore(Store):
    def __init__(self, path: str | os.PathLike[str]) -> None:
        """Use `create` or `open`."""
        self.database = Database(path)
        self._snapshot_seen: int | None = None  # the position of the latest that this store read or wrote
        self._is_migrated = False  # as far as this store has seen
        super().__init__()

    @classmethod
    def create(cls, path: str | os.PathLike[str], settings: Settings) -> Self:
        store, stored = cls(path), write_settings(settings)
        with store.lock:
            store.database.create(TABLES + ADDED_IN_FORMAT_2, stored)
        store._adopt(settings, stored)
        return store

    @classmethod
    def open(
        cls,
        path: str | os.PathLike[str],
        space: Space | None,
        context: Space | None,
        policy: Policy | None,
        thorough: bool,
    ) -> Self:
        store = cls(path)
        with store.lock:
            try:
                stored = store._read_checked(thorough)
                with explaining_errors(store.database.name, store.damaged):
                    store._adopt(read_settings(stored, space, context, policy), stored)
            except BaseException:
                store.disconnect()
                raise
        return store

    def recipe(self) -> Callable[[], Store]:
        given = self.settings.space, self.settings.context, self.settings.policy
        return partial(SqliteStore.open, self.database.path, *given, False)

    def length(self) -> int:
        self.database.check_in_place()
        return self._length()

    def read(self, after: int, until: int) -> Iterator[tuple[int, Event]]:
        try:
            yield from self._rows.read(itertools.chain.from_iterable(self._fetch(after, until)), after, until)
        except BadEvent as error:
            raise self.damaged(error) from error

    def find_key(self, key: str) -> int | None:
        return self.database.query("SELECT min(id) FROM details WHERE key = ?", key)[0][0]  # type: ignore[no-any-return]

    def find_trial(self, trial: int) -> list[int]:
        rows = self.database.query("SELECT id FROM events WHERE trial = ? AND kind <> 'ask'", trial)
        return sorted(position for (position,) in rows)

    def rewind(self) -> None:
        self._rows = Rows(self.settings)

    def take_turn(self) -> int:
        self.database.begin()
        if not self._is_migrated:
            self._migrate()
        return self._length()

    def append(self, events: list[Event], expected: int) -> int:
        rows, details, length = self._rows.write(events, expected)
        if len(events) == 1 and isinstance(events[0], Observed):  # Python is slow to bind a None
            statement = "INSERT INTO events VALUES (?, ?, 'observe', NULL, ?, ?, NULL, ?)"
            self.database.insert(statement, map(itemgetter(0, 1, 4, 5, 7), rows))
        else:
            self.database.insert("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)
        if details:
            self.database.insert("INSERT INTO details VALUES (?, ?, ?, ?, ?, ?)", details)
        self.database.commit()
        if length // CHECKPOINT_SPACING > expected // CHECKPOINT_SPACING:
            self.database.checkpoint()
        return length

    def end_turn(self) -> None:
        self.database.rollback()

    def read_snapshot(self, after: int) -> Snapshot | None:
        for position, checksum, data in self.database.query(
            "SELECT * FROM snapshot WHERE event > ? LIMIT 1", after
        ):
            self._snapshot_seen = position
            if (
                isinstance(position, int)
                and isinstance(data, bytes)
                and checksum == self._checksum(position, data)
            ):
                arrays = snapshots.unpack(data)
                return None if arrays is None else Snapshot(position, arrays)
        return None

    def write_snapshot(self, snapshot: Snapshot) -> None:
        ((latest,),) = self.database.query("SELECT max(event) FROM snapshot")
        seen, self._snapshot_seen = self._snapshot_seen, latest
        if seen is not None and latest not in (seen, None):
            return  # another process has written one meanwhile, and one is enough
        data = snapshots.pack(snapshot.arrays)
        checksum = self._checksum(snapshot.position, data)
        try:
            self.database.begin_optional()
            self.database.query("DELETE FROM snapshot")
            self.database.query("INSERT INTO snapshot VALUES (?, ?, ?)", snapshot.position, checksum, data)
            self.database.commit()
        except BaseException:
            self.database.rollback()
            raise
        self._snapshot_seen = snapshot.position

    def contents(self) -> Contents:
        stored = self._read_checked(thorough=True)
        found = self.database.query(
            "SELECT * FROM snapshot "
            "WHERE (typeof(event), typeof(checksum), typeof(state)) = ('integer', 'blob', 'blob')"
        )

        def read(after: int, until: int) -> Iterator[Any]:
            return itertools.chain.from_iterable(self._fetch(after, until))

        return Contents(stored, found[0] if found else None, self.length(), read, self.damaged)

    def create_from(self, contents: Contents) -> None:
        def insertions() -> Iterator[tuple[str, Any]]:
            for row in contents.rows():
                yield "INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row[:8]
                if any(cell is not None for cell in row[8:]):
                    yield "INSERT INTO details VALUES (?, ?, ?, ?, ?, ?)", (row[0], *row[8:])
            if contents.snapshot:
                yield "INSERT INTO snapshot VALUES (?, ?, ?)", contents.snapshot

        self.database.create(TABLES + ADDED_IN_FORMAT_2, contents.settings, insertions())

    def damaged(self, cause: object) -> ValueError:
        return self.database.damaged(cause)

    def disconnect(self) -> None:
        self.database.disconnect()

    def close(self) -> None:
        self.database.close()

    def _adopt(self, settings: Settings, stored: Mapping[str, str | bytes]) -> None:
        self.settings, self._rows, self._checksums = settings, Rows(settings), snapshots.Checksums(stored)

    def _migrate(self) -> None:
        """Within a turn, so that it is committed with the first change or not at all."""
        self._is_migrated = not self._has_format_1()
        if not self._is_migrated:
            for statement in (*ADDED_IN_FORMAT_2, f"PRAGMA user_version = {FORMAT}"):
                self.database.query(statement)

    def _has_format_1(self) -> bool:
        return self.database.query("PRAGMA user_version") == [(1,)]

    def _read_checked(self, thorough: bool) -> dict[str, Any]:
        """The stored settings."""
        stored = dict(self.database.query("SELECT name, value FROM settings"))
        if thorough or self.database.path.stat().st_size <= MOST_CHECKED:
            ((verdict,),) = self.database.query("PRAGMA quick_check(1)")
            if verdict != "ok":
                raise self.damaged(" ".join(verdict.split()))
        return stored

    def _length(self) -> int:
        return int(self.database.query("SELECT max(id) FROM events")[0][0] or 0)

    def _fetch(self, after: int, until: int) -> Iterator[list[Any]]:
        """In pieces, since an open cursor, which a traceback could keep, would hold a lock."""
        source = f"{DETAILS} FROM events LEFT JOIN details USING (id)"
        if not self._is_migrated and self._has_format_1():  # which can be read as it is
            source = "NULL, NULL, NULL, NULL, NULL FROM events"
        query = f"SELECT {COLUMNS}, {source} WHERE id > ? AND id <= ? ORDER BY id"
        while after < until and (rows := self.database.query(query, after, min(after + ROWS_AT_ONCE, until))):
            yield rows
            after += ROWS_AT_ONCE

    def _checksum(self, position: int, data: bytes) -> bytes:
        return self._checksums.of(self.database.query("SELECT * FROM events WHERE id = ?", position), data)
