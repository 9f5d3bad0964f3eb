"""Published versions: which models each one serves."""

import re
import shutil
import time
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from altlas_backend.project.store import Store

VERSION_NAME = re.compile(r"altlas-\d+")
KEPT_VERSIONS = 10
NO_VOTES = (
    "Too few annotations to train: no round has seen a vote. Annotate some tasks; "
    "skipped tasks and ground-truth annotations are not votes."
)


@dataclass(frozen=True)
class Version:
    """`model`, `ranker` and `maps` are the numbers of the versions whose folders hold them.

    Version 0 has none: it serves the starter heads.
    """

    number: int = 0
    model: int | None = None
    ranker: int | None = None
    maps: int | None = None
    quality: dict[str, float] = field(default_factory=dict)
    message: str = NO_VOTES
    created: float = field(default_factory=time.time)

    @property
    def name(self) -> str:
        return version_name(self.number)

    @property
    def parts(self) -> list[tuple[str, int]]:
        numbers = {"model": self.model, "ranker": self.ranker, "maps": self.maps}
        return [(part, number) for part, number in numbers.items() if number is not None]


def version_name(number: int) -> str:
    return f"altlas-{number}"


def current_version(store: Store) -> Version:
    return Version(**store.get(str(store.get("version", 0)), {}, shelf="versions"))


def kept_versions(store: Store) -> list[Version]:
    """Oldest first."""
    stored = [Version(**fields) for fields in store.shelf("versions").values()]
    return [Version(), *sorted(stored, key=lambda version: version.number)]


def part_folder(store: Store, number: int, part: str) -> Path:
    return store.folder / "versions" / str(number) / part


def successor(store: Store, old: Version) -> Version:
    """The same models under a new number: never a failed round's, since that may have sent predictions."""
    number = store.get("last_number", 0) + 1
    store.set(last_number=number)
    return replace(old, number=number, created=time.time())


def activate(store: Store, version: Version, **state: object) -> None:
    """Makes it the version that is served, together with the state that belongs to it."""
    versions = [*kept_versions(store)[1:], version]
    kept = versions[-KEPT_VERSIONS:]
    records = {str(old.number): None for old in versions} | {str(new.number): asdict(new) for new in kept}
    store.write({"versions": records, "state": {"version": version.number, **state}})
    remove_unused(store)


def remove_unused(store: Store) -> None:
    """Deletes the parts that no kept version serves: old ones, and what a failed round left."""
    used = {
        part_folder(store, number, part) for version in kept_versions(store) for part, number in version.parts
    }
    for folder in store.folder.glob("versions/*/"):
        for part in set(folder.glob("*/")) - used:
            shutil.rmtree(part)
        if not any(folder.iterdir()):
            folder.rmdir()
