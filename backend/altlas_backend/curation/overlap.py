"""Each task's overlap: raised when a curator asks for votes, and moved by adaptive overlap."""

from altlas.review.ordering.overlap import first_overlap, votes_wanted
from altlas_backend.curation.records import Decision
from altlas_backend.project.blind import is_blind
from altlas_backend.project.dataset import Dataset, crowd_table
from altlas_backend.project.handle import Project
from altlas_backend.project.snapshot import Task

_NEXT_TASKS = 50


def set_overlaps(project: Project, dataset: Dataset) -> None:
    full = project.info["maximum_annotations"]
    # What the tasks had before, to return to. Changing the project's overlap resets every task's.
    stored = project.store.get("overlaps", {})
    usual: dict[str, int] = stored["usual"] if stored.get("full") == full else {}
    adaptive = _adaptive_wishes(project, dataset, full)
    changes = {}
    for task in dataset.snapshot.tasks.values():
        key, requested = str(task.id), _requested(task, dataset, project.settings.rounds.extra_votes)
        if not (key in usual or key in adaptive or requested or task.own_truths):
            continue
        wish = adaptive.get(key, usual.setdefault(key, task.overlap) - len(task.excluded))
        # Counted from those who took the task, so that a ground-truth annotation takes no worker's place.
        missing = max(wish, requested) - len(task.answers)
        if missing > 0 and (task.overlap, task.open) != (task.takers + missing, True):
            changes[task.id] = {"overlap": task.takers + missing, "is_labeled": False}
        elif missing <= 0 and task.open:
            changes[task.id] = {"overlap": task.takers, "is_labeled": True}
    project.store.set(overlaps={"full": full, "usual": usual})
    for number, fields in changes.items():
        # Label Studio does not work out `is_labeled` anew when the overlap changes.
        project.studio.patch(f"/api/tasks/{number}/", fields)


def _requested(task: Task, dataset: Dataset, extra_votes: int) -> int:
    asked = [
        verdict for verdict in dataset.verdicts.get(task.id, []) if verdict.decision == Decision.MORE_VOTES
    ]
    return max((round(sum(verdict.entry.counts.values())) + extra_votes for verdict in asked), default=0)


def _adaptive_wishes(project: Project, dataset: Dataset, full: int) -> dict[str, int]:
    order, share = project.settings.order, project.settings.rounds.blind_share
    if not order.adaptive_overlap:
        return {}
    tasks = [
        task for task in dataset.snapshot.tasks.values() if not is_blind(project.store.key, task.id, share)
    ]
    table = crowd_table(tasks, project.config.spans)
    wishes = {str(task): int(votes) for task, votes in votes_wanted(table, order, full).items()}
    # Label Studio finishes started tasks first, so votes are saved only if a task starts low.
    # Patching is slow, so that is done for the tasks that are next.
    priority = project.store.shelf("scored", "priority")
    waiting = sorted(
        (task for task in tasks if not task.answers), key=lambda task: -priority.get(str(task.id), 0)
    )
    first = first_overlap(order, full)
    lowered = [task for task in waiting[_NEXT_TASKS:] if task.overlap == first]
    for task in (*waiting[:_NEXT_TASKS], *lowered, *(task for task in tasks if task.answers)):
        items = dataset.by_task.get(task.id, [])
        if items and all(item.settled or item.decided_by == "excluded" for item in items):
            wishes[str(task.id)] = len(task.answers)
        wishes.setdefault(str(task.id), first)
    return wishes
