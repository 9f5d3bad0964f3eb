"""Arrays on disk under a size cap. Nothing here is precious: whatever goes wrong counts as a miss."""

import logging
import sqlite3
import threading
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from enum import IntEnum
from pathlib import Path
from typing import Any

import numpy.typing as npt
from filelock import FileLock
from safetensors.numpy import load, save

logger = logging.getLogger(__name__)

Arrays = dict[str, npt.NDArray[Any]]

_FILE_NAME = "vectors-1.sqlite"  # The number is the format's version.
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_SCHEMA = """
PRAGMA auto_vacuum = FULL;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
PRAGMA journal_size_limit = 16000000;
CREATE TABLE IF NOT EXISTS entries (key BLOB UNIQUE, worth INTEGER, checksum INTEGER, arrays BLOB);
CREATE INDEX IF NOT EXISTS by_worth ON entries (worth);
"""


class Worth(IntEnum):
    """A full cache drops the entries of least worth first, and of those the oldest."""

    TOKENS = 0
    LABELLED_TOKENS = 1
    POOLED = 2


class Cache:
    """Safe across threads and processes. Without a folder it stores nothing."""

    def __init__(self, folder: Path | None, max_bytes: int) -> None:
        self._path = folder / _FILE_NAME if folder and max_bytes else None
        self._max_bytes = max_bytes
        self._lock = threading.Lock()
        self._connection: sqlite3.Connection | None = None
        self._warned = False

    def get(self, key: bytes, worth: Worth) -> Arrays | None:
        """The entry, which from now on has at least this worth."""
        if self._path:
            with self._forgiving(self._path):
                database = self._open(self._path)
                query = "SELECT worth, checksum, CAST(arrays AS BLOB) FROM entries WHERE key = ?"
                for stored_worth, checksum, content in database.execute(query, (key,)).fetchall():
                    if zlib.crc32(content or b"") == checksum:
                        if stored_worth < worth:
                            with database:
                                database.execute("UPDATE entries SET worth = ? WHERE key = ?", (worth, key))
                        return load(content)
        return None

    def put(self, entries: Mapping[bytes, tuple[Worth, Arrays]]) -> None:
        if not self._path or not entries:
            return
        with self._forgiving(self._path), self._open(self._path) as database:
            for key, (worth, arrays) in entries.items():
                content = save(arrays)
                row = (key, worth, zlib.crc32(content), content)
                database.execute("REPLACE INTO entries VALUES (?, ?, ?, ?)", row)
            drop = "DELETE FROM entries WHERE rowid = (SELECT rowid FROM entries ORDER BY worth, rowid)"
            while _used_bytes(database) > self._max_bytes and database.execute(drop).rowcount:
                pass

    def _open(self, path: Path) -> sqlite3.Connection:
        if self._connection is None:
            path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(path.with_suffix(".lock")):  # SQLite does not wait to change the journal mode.
                self._connection = sqlite3.connect(path, timeout=30, check_same_thread=False)
                self._connection.executescript(_SCHEMA)
        return self._connection

    @contextmanager
    def _forgiving(self, path: Path) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except (sqlite3.Error, OSError) as error:
                if not self._warned:
                    logger.warning("The cache %s failed (%s), so texts are encoded anew.", path, error)
                    self._warned = True
                if self._connection:
                    self._connection.close()
                    self._connection = None
                if getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGE:
                    for suffix in ("", "-wal", "-shm"):
                        Path(f"{path}{suffix}").unlink(missing_ok=True)


def _used_bytes(database: sqlite3.Connection) -> int:
    query = """SELECT (page_count - freelist_count) * page_size
               FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""
    return int(database.execute(query).fetchone()[0])
