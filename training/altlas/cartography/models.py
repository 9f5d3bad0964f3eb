"""The paper's two classifiers, over a trunk that is frozen or fine-tuned."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from altlas.cartography.ballots import Array, Ballots, cross_sum

Addition = Callable[[Tensor], Tensor]
"""From a summary of each item in a batch, the vector to add to that item."""

_SUMMARY_FOLDS = 5


class Trunk(nn.Module):
    """Turns item numbers into vectors. It also says how a model on it is trained."""

    width: int
    input_width: int
    learning_rate: float
    embedding_learning_rate: float
    evaluation_batch: int

    def batch_size(self, examples: int) -> int:
        raise NotImplementedError

    def forward(self, items: Tensor, addition: Addition | None = None) -> Tensor:
        raise NotImplementedError


class FrozenTrunk(Trunk):
    """One hidden layer over cached features."""

    width = input_width = 128
    learning_rate = 1e-4  # At four times this, the head memorises and the map flattens.
    embedding_learning_rate = 3e-3  # Each worker's vector is in few batches.
    evaluation_batch = 2048

    def __init__(self, features: Array) -> None:
        super().__init__()
        self._features = torch.from_numpy(features)
        self.hidden = nn.Linear(features.shape[1], self.width)

    def batch_size(self, examples: int) -> int:
        # About as many steps at any size, so that small projects learn and large ones do not memorise.
        return int(np.clip(examples // 140, 8, 512))

    def forward(self, items: Tensor, addition: Addition | None = None) -> Tensor:
        if self.training:
            hidden = self.hidden(self._features.index_select(0, items).float())
        else:  # Examples come in order here, so a batch has an item once for each of its votes.
            distinct, place = items.unique(return_inverse=True)
            hidden = self.hidden(self._features.index_select(0, distinct).float())[place]
        return torch.relu(hidden + addition(hidden) if addition else hidden)


class Classifier(nn.Module):
    """Learns `taught[example]`, and is measured on `targets[example]`. They differ only under gold."""

    def __init__(self, trunk: Trunk, items: Array, targets: Array, weights: Array, labels: int):
        super().__init__()
        self.trunk = trunk
        self.output = nn.Linear(trunk.width, labels)
        self.embeddings = nn.ModuleDict()
        self.items = torch.tensor(items)
        self.targets = self.taught = torch.tensor(targets)
        self.weights = torch.tensor(weights / weights.mean(), dtype=torch.float32)

    def addition(self, examples: Tensor) -> Addition | None:
        return None

    def forward(self, examples: Tensor) -> Tensor:
        logits: Tensor = self.output(self.trunk(self.items[examples], self.addition(examples)))
        return logits


class MajorityModel(Classifier):
    """An example per item, with log-scaled class weights."""

    def __init__(self, trunk: Trunk, ballots: Ballots) -> None:
        count = len(ballots.items)
        weights = np.log1p(count / ballots.label_items[ballots.majority])
        super().__init__(trunk, np.arange(count), ballots.majority, weights, len(ballots.labels))
        overruled = ballots.has_gold & ~ballots.gold[np.arange(count), ballots.majority]
        self.taught = torch.tensor(np.where(overruled, ballots.gold.argmax(axis=1), ballots.majority))


class AnnotatorModel(Classifier):
    """Annotator Embeddings (Deng et al., 2023): an example per vote and label.

    It adds a weighted vector for the worker, and a weighted summary of the worker's other labels.
    An unknown worker gets neither.
    """

    def __init__(self, trunk: Trunk, ballots: Ballots, seed: int) -> None:
        super().__init__(trunk, ballots.item, ballots.label, ballots.weight, len(ballots.labels))
        width = trunk.input_width
        self.embeddings["worker"] = nn.Embedding(len(ballots.workers), width)
        self.embeddings["labels"] = nn.Linear(len(ballots.labels), width, bias=False)
        for parameter in self.embeddings.parameters():
            nn.init.normal_(parameter, std=0.02)
        self.item_key = nn.Linear(width, width, bias=False)
        self.keys = nn.ModuleList(nn.Linear(width, width, bias=False) for _ in self.embeddings)
        self._workers = torch.tensor(ballots.worker)
        self._named = torch.tensor(ballots.named)
        self._summaries = torch.from_numpy(other_labels(ballots, seed))

    def addition(self, examples: Tensor) -> Addition:
        device = self.output.weight.device
        vectors = (
            self.embeddings["worker"](self._workers[examples].to(device)),
            self.embeddings["labels"](self._summaries[examples].to(device)),
        )

        def weighted_sum(items: Tensor) -> Tensor:
            query = self.item_key(items)
            total = torch.zeros_like(items)
            for key, vector in zip(self.keys, vectors, strict=True):
                total = total + (1 + (query * key(vector)).mean(dim=1, keepdim=True)) * vector
            return total * self._named[examples, None].to(device)

        return weighted_sum


def other_labels(ballots: Ballots, seed: int) -> Array:
    """For each entry, the label shares of its worker on other items.

    A whole fold of items is left out. Leaving out the vote alone would give it away: it would be the
    one label missing from that worker's usual summary.
    """
    fold = (np.random.default_rng(seed).permutation(len(ballots.items)) % _SUMMARY_FOLDS)[ballots.item]
    shape = len(ballots.workers), len(ballots.labels)
    summaries = np.zeros((len(fold), shape[1]), dtype=np.float32)
    for held in range(_SUMMARY_FOLDS):
        counts = cross_sum(ballots.worker, ballots.label, ballots.weight * (fold != held), shape)
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        summaries[fold == held] = shares[ballots.worker[fold == held]]
    return summaries
