"""Training dynamics: how the probability of each example's label moves over the epochs."""

import logging
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from altlas.cartography.ballots import Array
from altlas.cartography.models import Classifier

_log = logging.getLogger(__name__)

MEASURES = ["confidence", "variability", "correctness"]


def record_dynamics(build: Callable[[], Classifier], epochs: int, seed: int, verbose: bool) -> pd.DataFrame:
    """Trains a new model, and returns the three measures of each of its examples."""
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        model = build()
        optimiser = make_optimiser(model)
        count = len(model.targets)
        history = []
        for epoch in range(epochs):
            for examples in torch.randperm(count).split(model.trunk.batch_size(count)):
                train_step(model, optimiser, examples)
            history.append(label_probabilities(model, torch.arange(count)))
            if verbose:
                _log.info("Epoch %d of %d", epoch + 1, epochs)
    return summarise(np.stack(history))


def summarise(history: Array) -> pd.DataFrame:
    """`history` has a row per epoch and a column per example."""
    history = history.astype(float)
    measures = history.mean(axis=0), history.std(axis=0), (history > 0.5).mean(axis=0)
    return pd.DataFrame(dict(zip(MEASURES, measures, strict=True)))


def regions(dynamics: pd.DataFrame) -> Array:
    """The third that varies most is ambiguous; confidence 0.5 divides the rest. Empty without a map."""
    confidence, variability = dynamics["confidence"], dynamics["variability"]
    return np.select(
        [variability > variability.quantile(2 / 3), confidence >= 0.5, confidence < 0.5],
        ["ambiguous", "easy-to-learn", "hard-to-learn"],
        default="",
    )


def make_optimiser(model: Classifier) -> torch.optim.Optimizer:
    model.to(next(model.trunk.parameters()).device)
    rest = [weights for name, weights in model.named_parameters() if not name.startswith("embeddings.")]
    groups: list[dict[str, Any]] = [
        {"params": rest},
        {"params": model.embeddings.parameters(), "lr": model.trunk.embedding_learning_rate},
    ]
    return torch.optim.AdamW(groups, lr=model.trunk.learning_rate, fused=True)


def train_step(model: Classifier, optimiser: torch.optim.Optimizer, examples: Tensor) -> None:
    model.train()
    losses = cross_entropy(model(examples).cpu(), model.taught[examples], reduction="none")
    optimiser.zero_grad()
    (losses * model.weights[examples]).mean().backward()
    optimiser.step()


@torch.no_grad()
def label_probabilities(model: Classifier, examples: Tensor) -> Array:
    model.eval()
    batches = examples.split(model.trunk.evaluation_batch)
    return torch.cat(
        [model(batch).cpu().softmax(dim=1).gather(1, model.targets[batch, None])[:, 0] for batch in batches]
    ).numpy()
