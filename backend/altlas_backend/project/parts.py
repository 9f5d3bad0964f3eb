"""A version's model, ranker and maps on disk, with checksums that show damage."""

import hashlib
import logging
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

from altlas.errors import InputError
from altlas.review.ordering.ranker import Ranker
from altlas.spans.model import SpanModel
from altlas_backend.project.store import Store
from altlas_backend.project.versions import Version, part_folder

_CHECKSUM = ".checksum"
_LOADERS: dict[str, Callable[[Path], object]] = {"model": SpanModel.load, "ranker": Ranker.load, "maps": Path}

_log = logging.getLogger(__name__)


def save_part(store: Store, number: int, part: str, write: Callable[[Path], object]) -> None:
    folder = part_folder(store, number, part)
    write(folder)
    (folder / _CHECKSUM).write_bytes(_checksum(folder))


def load_part(store: Store, number: int | None, part: str) -> Any:
    """None also if it is damaged, so that predictions go on."""
    try:
        return None if number is None else _load_once(part_folder(store, number, part))
    except (InputError, OSError) as error:
        _log.warning("Project %d goes on without its %s until the next round: %s", store.project, part, error)
        return None


def damaged_parts(store: Store, version: Version) -> list[str]:
    damaged = []
    for part, number in version.parts:
        try:
            _load(part_folder(store, number, part))
        except (InputError, OSError):
            damaged.append(part)
    return damaged


def _load(folder: Path) -> object:
    # The checksum is optional, so that a folder which was written without one opens.
    stored = folder / _CHECKSUM
    if not folder.is_dir() or (stored.exists() and stored.read_bytes() != _checksum(folder)):
        raise InputError(f"{folder} is missing or damaged.")
    return _LOADERS[folder.name](folder)


# A version's folder never changes, so its path can key a cache.
_load_once = lru_cache(maxsize=16)(_load)


def _checksum(folder: Path) -> bytes:
    """Hidden files do not count: file browsers and editors leave their own."""
    digest = hashlib.sha256()
    for path in sorted(filter(Path.is_file, folder.rglob("[!.]*"))):
        with path.open("rb") as content:
            digest.update(hashlib.file_digest(content, "sha256").digest())
    return digest.hexdigest().encode()
