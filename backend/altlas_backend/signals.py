"""How the worker is woken: by an empty file, so that no request ever waits for a lock."""

import logging
from pathlib import Path
from typing import Literal

Signal = Literal["wake", "train"]

_log = logging.getLogger(__name__)


def send(home: Path, project: int, signal: Signal) -> None:
    try:
        (home / "signals").mkdir(parents=True, exist_ok=True)
        (home / "signals" / f"{project}.{signal}").touch()
    except OSError as error:
        _log.warning("Project %d waits for the worker's next poll: %s", project, error)


def take(home: Path) -> set[tuple[int, str]]:
    taken = set()
    for path in _waiting(home):
        path.unlink(missing_ok=True)
        taken.add((int(path.stem), path.suffix[1:]))
    return taken


def any_waiting(home: Path) -> bool:
    return bool(_waiting(home))


def _waiting(home: Path) -> list[Path]:
    return [path for path in home.glob("signals/*") if path.stem.isdecimal()]
