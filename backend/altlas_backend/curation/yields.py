"""What reviewing has found so far, and what it may still find."""

from dataclasses import dataclass

from altlas_backend.curation.queues import QUEUES
from altlas_backend.curation.records import Entry, Place, read_verdicts, verdict_on
from altlas_backend.project.store import Store


@dataclass(frozen=True)
class QueueYield:
    project: int | None
    size: int
    reviewed: int
    corrected: int

    @property
    def share(self) -> float | None:
        return self.corrected / self.reviewed if self.reviewed else None


def queue_yields(store: Store) -> tuple[dict[str, QueueYield], float | None]:
    """Each queue's figures, and the wrong labels estimated to remain in the whole project."""
    verdicts, reviews = read_verdicts(store), store.shelf("reviews")
    candidates = store.get("candidates", {})
    yields = {}
    decided_since: dict[Place, float] = {}
    for name in (name for name in QUEUES if name in candidates or name in reviews):
        given = [verdict for listed in verdicts.values() for verdict in listed if verdict.queue == name]
        entries = [Entry.model_validate(entry) for entry in candidates.get(name, [])]
        waiting = [entry for entry in entries if not verdict_on(entry.place, verdicts)]
        decided_since |= {
            entry.place: entry.error
            for entry in entries
            if (verdict := verdict_on(entry.place, verdicts)) and verdict.labels
        }
        review = reviews.get(name, {})
        yields[name] = QueueYield(
            project=review.get("project"),
            size=review.get("size", len(waiting)),
            reviewed=len(given),
            corrected=sum(verdict.corrected for verdict in given),
        )
    expected = store.get("expected_errors")
    return yields, None if expected is None else round(max(0, expected - sum(decided_since.values())), 1)
