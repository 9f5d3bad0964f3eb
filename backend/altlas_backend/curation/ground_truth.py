"""Writes verdicts back: one ground-truth annotation a task, beside the workers' untouched ones."""

from altlas_backend.label_studio.client import Json
from altlas_backend.label_studio.results import label_result, span_result
from altlas_backend.project.dataset import Dataset
from altlas_backend.project.handle import Project
from altlas_backend.project.mirror import OWN_IMPORT_ID
from altlas_backend.project.snapshot import Task


def write_ground_truth(project: Project, dataset: Dataset) -> bool:
    """Whether anything was changed."""
    changed = False
    for task in dataset.snapshot.tasks.values():
        result = _wanted_result(task, dataset)
        kept = task.own_truths[0] if task.own_truths and result is not None else None
        for extra in task.own_truths[bool(kept) :]:
            project.studio.delete(f"/api/annotations/{extra['id']}/")
            changed = True
        if result is None or (kept and kept["result"] == result):
            continue
        fields = {"result": result, "ground_truth": True, "import_id": OWN_IMPORT_ID}
        if kept:
            project.studio.patch(f"/api/annotations/{kept['id']}/", fields)
        else:
            project.studio.post(f"/api/tasks/{task.id}/annotations/", fields)
        changed = True
    return changed


def _wanted_result(task: Task, dataset: Dataset) -> list[Json] | None:
    config = dataset.snapshot.config
    deciding = [verdict for verdict in dataset.verdicts.get(task.id, []) if verdict.labels]
    if not deciding:
        return None
    if config.spans:
        return span_result([span for span, _ in dataset.spans(task)], config, task.text)
    return label_result(deciding[-1].labels, config) or None  # The config may have lost the label.
