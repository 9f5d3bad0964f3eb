"""All that altlas keeps of one project: a folder with an SQLite file and a folder for each version."""

import json
import logging
import re
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from altlas.errors import InputError
from altlas_backend import signals
from altlas_backend.label_studio.client import Json

FORMAT = 1
PROJECT_KEY = re.compile(r"\d{1,12}(\.\d{1,12})?", re.ASCII)

_CLAIM_SECONDS = 600
_WAIT_SECONDS = 30
_SCHEMA = f"""
PRAGMA journal_mode = WAL;
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS records (
    shelf TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (shelf, key)
);
CREATE TABLE IF NOT EXISTS claims (
    version INTEGER NOT NULL, task INTEGER NOT NULL, at REAL NOT NULL, PRIMARY KEY (version, task)
);
PRAGMA user_version = {FORMAT};
COMMIT;
"""

_log = logging.getLogger(__name__)


class StoreError(InputError):
    """The file cannot be read or written."""


def project_key(project: Json) -> str:
    """The id and creation time, as `/setup` gives them: a new Label Studio reuses ids, but not both."""
    return f"{int(project['id'])}.{int(datetime.fromisoformat(project['created_at']).timestamp())}"


def project_id(key: str) -> int:
    return int(key.partition(".")[0])


class Store:
    """JSON records on named shelves. `state` is the shelf of single values."""

    def __init__(self, home: Path, key: str) -> None:
        self.key = key
        self.project = project_id(key)
        self.folder = home / "projects" / key
        self.folder.mkdir(parents=True, exist_ok=True)
        self._home, self._lock = home, FileLock(self.folder / "round.lock")
        with self._connection() as db:
            found = db.execute("PRAGMA user_version").fetchone()[0]
            if found > FORMAT:
                raise InputError(
                    f"{self.folder} has format {found}, and this altlas reads up to {FORMAT}. Upgrade altlas."
                )
            if not found:
                # Two connections that turn WAL on at once do not wait for each other.
                with FileLock(self.folder / "schema.lock"):
                    db.executescript(_SCHEMA)

    @staticmethod
    def keys(home: Path) -> list[str]:
        found = (path.parent.name for path in home.glob("projects/*/state.sqlite"))
        return sorted(filter(PROJECT_KEY.fullmatch, found), key=float)

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """One round or curation pass at a time, across processes. It can be nested."""
        try:
            self._lock.acquire(timeout=0)
        except Timeout:
            _log.info("Project %d: waiting for the work that is running", self.project)
            signals.send(self._home, self.project, "wake")  # Self-training gives way to this.
            self._lock.acquire()
        try:
            yield
        finally:
            self._lock.release()

    def get(self, key: str, default: Any = None, *, shelf: str = "state") -> Any:
        with self._connection() as db:
            row = db.execute("SELECT value FROM records WHERE shelf = ? AND key = ?", (shelf, key)).fetchone()
        return json.loads(row[0]) if row else default

    def set(self, **values: object) -> None:
        self.write({"state": values})

    def shelf(self, name: str, field: str = "") -> dict[str, Any]:
        """A shelf's records, or just one field of each."""
        return dict(self.stream(name, field))

    def stream(self, shelf: str, field: str = "") -> Iterator[tuple[str, Any]]:
        """As `shelf`, without holding all of it."""
        column = "json_quote(json_extract(value, :path))" if field else "value"
        query = f"SELECT key, {column} FROM records WHERE shelf = :shelf"
        with self._connection() as db:
            for key, value in db.execute(query, {"shelf": shelf, "path": f"$.{field}"}):
                yield key, json.loads(value)

    def pick(self, shelf: str, keys: Iterable[object]) -> dict[str, Any]:
        """Those of the records that exist."""
        query = "SELECT key, value FROM records WHERE shelf = ? AND key IN (SELECT value FROM json_each(?))"
        with self._connection() as db:
            rows = db.execute(query, (shelf, json.dumps([str(key) for key in keys])))
            return {key: json.loads(value) for key, value in rows}

    def task_ids(self) -> frozenset[int]:
        with self._connection() as db:
            return frozenset(
                int(key) for (key,) in db.execute("SELECT key FROM records WHERE shelf = 'tasks'")
            )

    def write(self, shelves: Mapping[str, Mapping[str, object]]) -> None:
        """Changes records on any shelves, all or none. A value of None deletes its record."""
        rows = [(shelf, key, value) for shelf, records in shelves.items() for key, value in records.items()]
        with self._connection() as db:
            db.executemany(
                "REPLACE INTO records VALUES (?, ?, ?)",
                ((shelf, key, json.dumps(value)) for shelf, key, value in rows if value is not None),
            )
            db.executemany(
                "DELETE FROM records WHERE shelf = ? AND key = ?",
                ((shelf, key) for shelf, key, value in rows if value is None),
            )

    def claim(self, version: int, tasks: Iterable[int], since: float = 0) -> list[int]:
        """Those of the tasks that nobody has claimed since then, now claimed.

        Label Studio keeps a version twice if it is sent twice, and takes minutes to store a long answer.
        So whoever is about to send a prediction claims its task first.
        """
        now = time.time()
        with self._connection() as db:
            db.execute("DELETE FROM claims WHERE at < ?", (now - _CLAIM_SECONDS,))
            upsert = (
                "INSERT INTO claims VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET at = excluded.at WHERE at < ?"
            )
            return [task for task in tasks if db.execute(upsert, (version, task, now, since)).rowcount]

    def claimed(self, version: int) -> frozenset[int]:
        with self._connection() as db:
            query = "SELECT task FROM claims WHERE version = ? AND at >= ?"
            return frozenset(task for (task,) in db.execute(query, (version, time.time() - _CLAIM_SECONDS)))

    def release(self, version: int, tasks: Iterable[int]) -> None:
        with self._connection() as db:
            db.executemany("DELETE FROM claims WHERE version = ? AND task = ?", ((version, t) for t in tasks))

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        path = self.folder / "state.sqlite"
        try:
            with _connect(path) as db, db:
                yield db
        except (sqlite3.DatabaseError, OSError) as error:
            raise StoreError(
                f"Cannot use {path}: {error}. Check that its disk has room, or restore a backup."
            ) from error


@contextmanager
def _connect(path: Path) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(path, timeout=_WAIT_SECONDS)) as db:
        try:
            db.execute("PRAGMA user_version")
        except sqlite3.OperationalError:
            pass  # Sharing the file takes a second one, even to read. A full disk has no room for that.
        else:
            yield db
            return
    with closing(sqlite3.connect(path, timeout=_WAIT_SECONDS)) as db:
        db.execute("PRAGMA locking_mode = EXCLUSIVE")
        # In this mode a connection keeps its read lock while it waits, so two at once would deadlock.
        with FileLock(path.with_name("turn.lock")):
            db.execute("PRAGMA user_version")
        yield db
