"""Cartography active learning (Zhang and Plank, 2021).

A classifier's training dynamics divide the labelled items into those that it learns and those that it does
not. A discriminator on its hidden layer tells the two apart, and the tasks that it is least sure of go first.
"""

from functools import cache

import numpy as np
import torch
from sklearn.preprocessing import StandardScaler

from altlas.cartography.ballots import Array
from altlas.cartography.dynamics import record_dynamics
from altlas.cartography.models import Classifier, FrozenTrunk
from altlas.review.ordering._examples import Examples
from altlas.review.ordering._linear import activations, fit_head, on_raw_features, probabilities
from altlas.review.ordering._tasks import Lesson, Tasks, Weights, phrase_features

_EPOCHS = 10
_LEARNT_CORRECTNESS = 0.2


def learn(examples: Examples) -> Weights:
    if not examples.have_contrast:
        return {}
    scaler, labels = StandardScaler().fit(examples.features), examples.labels

    @cache  # Built under the training's seed, and read again afterwards.
    def trunk() -> FrozenTrunk:
        return FrozenTrunk(scaler.transform(examples.features))

    def classifier() -> Classifier:
        return Classifier(trunk(), np.arange(len(labels)), labels, examples.weights, labels.max() + 1)

    dynamics = record_dynamics(classifier, _EPOCHS, examples.seed, verbose=False)
    learnt = dynamics["correctness"].to_numpy() > _LEARNT_CORRECTNESS
    if learnt.all() or not learnt.any():
        return {}
    layer = torch.column_stack([trunk().hidden.weight, trunk().hidden.bias]).numpy(force=True)
    hidden = on_raw_features(layer, scaler)
    discriminator = fit_head(activations(hidden, examples.features).clip(0), learnt, np.ones(len(learnt)))
    return {"hidden": hidden, "discriminator": discriminator}


def score(lesson: Lesson, tasks: Tasks) -> Array | None:
    if not lesson.weights:
        return None
    if tasks.taggings is None:
        return _at_the_edge(lesson.weights, tasks.features)
    features = phrase_features(tasks.candidates["phrase"].tolist(), tasks.encoder)
    return tasks.any_candidate(_at_the_edge(lesson.weights, features))


def _at_the_edge(weights: Weights, features: Array) -> Array:
    hidden = activations(weights["hidden"], features).clip(0)
    return np.asarray(2 * probabilities(weights["discriminator"], hidden).min(axis=1))
