"""First the tasks where the two likeliest labels are closest, or where a span may or may not be one."""

from collections.abc import Sequence

import numpy as np

from altlas.cartography.ballots import Array
from altlas.review.ordering._examples import Examples
from altlas.review.ordering._linear import fit_head, probabilities
from altlas.review.ordering._tasks import Lesson, Tasks, Weights
from altlas.spans.model import Tagging


def learn(examples: Examples) -> Weights:
    if examples.of_spans or not examples.have_contrast:
        return {}
    return {"head": fit_head(examples.features, examples.labels, examples.weights)}


def score(lesson: Lesson, tasks: Tasks) -> Array | None:
    if tasks.taggings is not None:
        return span_scores(tasks.taggings)
    if not lesson.weights:
        return None
    ranked = np.sort(probabilities(lesson.weights["head"], tasks.features), axis=1)
    return np.asarray(1 - (ranked[:, -1] - ranked[:, -2]))


def span_scores(taggings: Sequence[Tagging]) -> Array:
    return np.array([tagging.uncertainty for tagging in taggings])
