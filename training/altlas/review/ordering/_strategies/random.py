"""A fixed shuffle: the labelled items stay a fair sample of the pool."""

from altlas.cartography.ballots import Array
from altlas.review.ordering._examples import Examples
from altlas.review.ordering._tasks import Lesson, Tasks, Weights


def learn(examples: Examples) -> Weights:
    return {}


def score(lesson: Lesson, tasks: Tasks) -> Array:
    return tasks.draws(lesson.seed)
