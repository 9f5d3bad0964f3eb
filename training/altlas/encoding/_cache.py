"""Arrays on disk under a size cap. Nothing here is precious: whatever goes wrong counts as a miss."""

import logging
import sqlite3
import threading
import time
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from enum import IntEnum
from pathlib import Path
from typing import Any

import numpy.typing as npt
from filelock import FileLock, Timeout
from safetensors.numpy import load, save

logger = logging.getLogger(__name__)

Arrays = dict[str, npt.NDArray[Any]]

_FILE_NAME = "vectors-1.sqlite"  # The number is the format's version.
_SUFFIXES = ("", "-wal", "-shm")
_LOG_BYTES = 16_000_000  # The part of the cap that is left for the write-ahead log.
_WAIT_SECONDS = 5
_REST_SECONDS = 60
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)  # The last: a changed schema.
_SCHEMA = """
PRAGMA auto_vacuum = FULL;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS entries (key BLOB UNIQUE, worth INTEGER, checksum INTEGER, arrays BLOB);
CREATE INDEX IF NOT EXISTS by_worth ON entries (worth);
"""
# The key is compared again in the row itself, as a damaged index can point at another text's.
_FIND = """SELECT worth < ?, checksum, CAST(arrays AS BLOB) FROM entries
           WHERE rowid = (SELECT rowid FROM entries WHERE key = ?) AND +key = ?"""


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
        self._resting_until = 0.0

    def get(self, key: bytes, worth: Worth) -> Arrays | None:
        """The entry, which from now on has at least this worth."""
        if not self._path or time.monotonic() < self._resting_until:
            return None
        found = None
        with self._forgiving(self._path):
            database = self._open(self._path)
            for worth_less, checksum, content in database.execute(_FIND, (worth, key, key)).fetchall():
                if content and zlib.crc32(content) == checksum:
                    found = load(content)
                    if worth_less:
                        with database:
                            database.execute("UPDATE entries SET worth = ? WHERE key = ?", (worth, key))
                        self._trim_log(self._path, database)
        return found

    def has(self, key: bytes) -> bool:
        """Quicker than `get`, as it does not read the entry."""
        if self._path and time.monotonic() >= self._resting_until:
            with self._forgiving(self._path):
                query = "SELECT 1 FROM entries WHERE key = ?"
                return bool(self._open(self._path).execute(query, (key,)).fetchall())
        return False

    def put(self, entries: Mapping[bytes, tuple[Worth, Arrays]]) -> None:
        if not self._path or not entries or time.monotonic() < self._resting_until:
            return
        room = self._max_bytes - min(_LOG_BYTES, self._max_bytes // 5)
        with self._forgiving(self._path):
            with self._open(self._path) as database:
                for key, (worth, arrays) in entries.items():
                    content = save(arrays)
                    if len(content) < room:  # Or it would push out all others, and then itself.
                        row = (key, worth, zlib.crc32(content), content)
                        database.execute("REPLACE INTO entries VALUES (?, ?, ?, ?)", row)
                drop = "DELETE FROM entries WHERE rowid = (SELECT rowid FROM entries ORDER BY worth, rowid)"
                while _used_bytes(database) > room and database.execute(drop).rowcount:
                    pass
            self._trim_log(self._path, database)

    def _trim_log(self, path: Path, database: sqlite3.Connection) -> None:
        """Left alone, the log keeps the size of the largest write, and the file shrinks only later."""
        if sum(Path(f"{path}{suffix}").stat().st_size for suffix in _SUFFIXES) > self._max_bytes:
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()

    def _open(self, path: Path) -> sqlite3.Connection:
        if self._connection is None:
            path.parent.mkdir(parents=True, exist_ok=True)
            # SQLite does not wait to change the journal mode.
            with FileLock(path.with_suffix(".lock"), timeout=_WAIT_SECONDS):
                self._connection = sqlite3.connect(path, timeout=_WAIT_SECONDS, check_same_thread=False)
                self._connection.executescript(_SCHEMA)
        return self._connection

    @contextmanager
    def _forgiving(self, path: Path) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except (sqlite3.Error, OSError, UnicodeDecodeError) as error:
                if not self._warned:
                    logger.warning("The cache %s failed (%s), so texts are encoded anew.", path, error)
                    self._warned = True
                if self._connection:
                    self._connection.close()
                    self._connection = None
                code = getattr(error, "sqlite_errorcode", 0) & 0xFF
                if code == sqlite3.SQLITE_BUSY or isinstance(error, Timeout):
                    self._resting_until = time.monotonic() + _REST_SECONDS  # Or each text would wait again.
                if code in _DAMAGE or isinstance(error, UnicodeDecodeError):  # SQLite quoted a damaged name.
                    for suffix in _SUFFIXES:
                        with suppress(OSError):
                            Path(f"{path}{suffix}").unlink()


def _used_bytes(database: sqlite3.Connection) -> int:
    query = """SELECT (page_count - freelist_count) * page_size
               FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""
    return int(database.execute(query).fetchone()[0])
