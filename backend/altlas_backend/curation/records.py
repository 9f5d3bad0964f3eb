"""Queue entries and curators' verdicts, as they are stored."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from enum import StrEnum

from pydantic import BaseModel, ConfigDict

from altlas.corpus.records import Span
from altlas_backend.project.store import Store


class Place(BaseModel):
    """A relation task, or a run of text in a span task."""

    model_config = ConfigDict(frozen=True)

    task: int
    start: int = 0
    end: int = 0

    def meets(self, other: "Place") -> bool:
        """A span item stays the same item when new votes move its boundaries."""
        return self.task == other.task and (not self.end or self.overlaps(other))

    def overlaps(self, other: "Place | Span") -> bool:
        return self.start < other.end and other.start < self.end


class Entry(BaseModel):
    """An item as a queue puts it before the curator."""

    model_config = ConfigDict(frozen=True)

    place: Place
    counts: dict[str, float]
    suggested: str
    reason: str
    error: float = 0
    cue: str = ""


class Decision(StrEnum):
    KEEP = "keep"
    CORRECT = "correct"
    BOTH = "both readings hold"
    MORE_VOTES = "ask for more votes"
    EXCLUDE = "exclude"


class Verdict(BaseModel):
    model_config = ConfigDict(frozen=True)

    entry: Entry
    queue: str
    decision: Decision
    labels: tuple[str, ...] = ()
    """The item's labels from now on. None are given with more votes, or with an exclusion."""
    spans: tuple[Span, ...] = ()
    """The item's spans, and any that the curator added elsewhere in the text."""
    curator: int
    at: str

    @property
    def corrected(self) -> bool:
        return self.decision == Decision.CORRECT

    def covers(self, place: Place) -> bool:
        mine = self.entry.place
        return mine.meets(place) or (mine.task == place.task and any(map(place.overlaps, self.spans)))

    def new_votes(self, counts: Mapping[str, float]) -> Counter[str]:
        return Counter(counts) - Counter(self.entry.counts)

    def contradicted(self, counts: Mapping[str, float]) -> bool:
        """Whether most votes since the verdict go against it."""
        new = self.new_votes(counts)
        against = sum(count for label, count in new.items() if label not in self.labels)
        return bool(self.labels) and against > new.total() / 2 + 1e-6


Verdicts = Mapping[int, list[Verdict]]
"""Those in force by task, oldest first."""


def leaders(counts: Mapping[str, float]) -> tuple[str, ...]:
    """The majority label, or the tied ones, in alphabetical order."""
    most = max(counts.values(), default=0)
    return tuple(sorted(label for label, count in counts.items() if count > most - 1e-6))


def read_verdicts(store: Store) -> Verdicts:
    return in_force(map(Verdict.model_validate, store.shelf("verdicts").values()))


def in_force(verdicts: Iterable[Verdict]) -> Verdicts:
    """A later verdict on an item replaces the earlier one."""
    by_task: dict[int, list[Verdict]] = defaultdict(list)
    for verdict in sorted(verdicts, key=lambda verdict: verdict.at):
        place = verdict.entry.place
        by_task[place.task] = [old for old in by_task[place.task] if not old.entry.place.meets(place)] + [
            verdict
        ]
    return dict(by_task)


def verdict_on(place: Place, verdicts: Verdicts) -> Verdict | None:
    return next(
        (verdict for verdict in reversed(verdicts.get(place.task, [])) if verdict.covers(place)), None
    )
