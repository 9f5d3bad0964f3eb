"""First the tasks that the members of an ensemble read differently."""

import numpy as np

from altlas.cartography.ballots import Array
from altlas.review.ordering._examples import Examples
from altlas.review.ordering._linear import fit_head, probabilities
from altlas.review.ordering._tasks import Lesson, Tasks, Weights

_MEMBERS = 5


def learn(examples: Examples) -> Weights:
    if examples.of_spans or not examples.have_contrast:
        return {}
    # A Bayesian bootstrap: unlike resampling, it leaves no member without a rare label.
    draws = np.random.default_rng(examples.seed).exponential(size=(_MEMBERS, len(examples.labels)))
    heads = [fit_head(examples.features, examples.labels, examples.weights * draw) for draw in draws]
    return {"heads": np.stack(heads)}


def score(lesson: Lesson, tasks: Tasks) -> Array | None:
    if tasks.taggings is not None:
        return np.array([tagging.disagreement for tagging in tasks.taggings])
    if not lesson.weights:
        return None
    opinions = np.stack([probabilities(head, tasks.features) for head in lesson.weights["heads"]])
    # The mean total variation distance from the ensemble's own opinion.
    return np.asarray(np.abs(opinions - opinions.mean(axis=0)).sum(axis=2).mean(axis=0) / 2)
