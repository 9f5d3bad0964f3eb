"""One pass over a project's curation. It is safe to repeat, and a repeat changes nothing."""

from altlas_backend.curation.entries import wanted_entries
from altlas_backend.curation.ground_truth import write_ground_truth
from altlas_backend.curation.overlap import set_overlaps
from altlas_backend.curation.queues import QUEUES
from altlas_backend.curation.records import read_verdicts
from altlas_backend.curation.review_project import ReviewProject
from altlas_backend.project.dataset import Dataset
from altlas_backend.project.handle import Project
from altlas_backend.project.mirror import refresh_mirror


def read_dataset(project: Project) -> Dataset:
    """As the store has it."""
    return Dataset(project.snapshot(), read_verdicts(project.store))


def fresh_dataset(project: Project) -> Dataset:
    """As Label Studio has it."""
    with project.store.exclusive():
        _catch_up(project)
        return read_dataset(project)


def curate(project: Project) -> None:
    """Reads new verdicts, gives each its effect, and brings the queues up to date."""
    reviews = _catch_up(project)
    dataset = read_dataset(project)
    wanted = wanted_entries(project, dataset)
    # Label Studio lists the newest project first.
    for queue in reversed(QUEUES):
        if queue in reviews or wanted.get(queue):
            review = reviews.get(queue) or ReviewProject.create(project, queue)
            review.publish(wanted.get(queue, []), dataset.snapshot, dataset.verdicts)
    if write_ground_truth(project, dataset):
        refresh_mirror(project)
        dataset = read_dataset(project)
    set_overlaps(project, dataset)


def _catch_up(project: Project) -> dict[str, ReviewProject]:
    """Stores new verdicts and annotations. Gives the review projects that exist."""
    reviews = {queue: review for queue in QUEUES if (review := ReviewProject.find(project, queue))}
    for review in reviews.values():
        review.collect_verdicts()
    refresh_mirror(project)
    return reviews
