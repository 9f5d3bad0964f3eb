"""First the tasks that are likeliest to have a label with few examples."""

import numpy as np

from altlas.cartography.ballots import Array
from altlas.corpus.label_mapping import map_labels
from altlas.review.ordering._examples import Examples
from altlas.review.ordering._linear import fit_head, probabilities
from altlas.review.ordering._tasks import Lesson, Tasks, Weights

_FEW = 10
"""One more example of a label with this many is worth half as much as its first."""


def learn(examples: Examples) -> Weights:
    worth = _FEW / (_FEW + examples.label_items)
    if examples.of_spans:
        return {"worth": worth}
    if not examples.have_contrast:
        return {}
    head = fit_head(examples.features, examples.labels, examples.weights)
    return {"worth": worth[np.unique(examples.labels)], "head": head}


def score(lesson: Lesson, tasks: Tasks) -> Array | None:
    if not lesson.weights:
        return None
    worth = lesson.weights["worth"]
    if tasks.taggings is None:
        return np.asarray(probabilities(lesson.weights["head"], tasks.features) @ worth)
    senses, by_label = tasks.candidates["sense"], dict(zip(lesson.labels, worth, strict=True))
    labels = map_labels(senses.unique(), lesson.labels)
    return tasks.any_candidate(
        np.array([by_label[labels[sense]] if sense in labels else 1 for sense in senses])
    )
