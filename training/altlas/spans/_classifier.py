"""The candidate classifier: whether a proposed span is a signal, and of which sense."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from altlas.corpus.senses import Hierarchy
from altlas.spans._optimising import Recipe, Rows, optimise, shuffled
from altlas.spans._sheet import Sheet

NO_SENSE = -1

_PARTS = 6
_PROJECTED = 96
_HIDDEN = 192


def describe(sheet: Sheet, extents: Rows) -> Tensor:
    """(spans, parts, width): the span's mean and maximum, its first and last word, and those beside it."""
    features = torch.empty(len(extents), _PARTS, sheet.packed.shape[-1], dtype=torch.float16)
    lengths = extents[:, 1] - extents[:, 0]
    for length in np.unique(lengths).tolist():
        for spans in torch.from_numpy(np.flatnonzero(lengths == length)).split(max(4096 // length, 1)):
            rows = torch.from_numpy(extents)[spans, :1] + torch.arange(-1, length + 1)
            words = sheet.vectors(rows).mean(0)
            inner = words[:, 1:-1]
            pooled = torch.stack([inner.mean(1), inner.amax(1)], 1)
            features[spans] = torch.cat([pooled, words[:, [1, -2, 0, -1]]], 1).half()
    return features


class Classifier(nn.Module):
    """P(sense) is P(signal) * P(sense | signal), and a coarse sense is the sum of its fine ones.

    So the labels can change without loss of what it knows about signals.
    """

    def __init__(self, width: int, senses: int) -> None:
        super().__init__()
        self.projection = nn.Linear(width, _PROJECTED)
        self.hidden = nn.Linear(_PARTS * _PROJECTED, _HIDDEN)
        self.signal = nn.Linear(_HIDDEN, 1)
        self.sense = nn.Linear(_HIDDEN, senses)

    def forward(self, features: Tensor, dropout: float = 0.0) -> tuple[Tensor, Tensor]:
        """The log odds of a signal, and the log probability of each sense if it is one."""
        features = features.float()
        if dropout and self.training:
            features = features * (torch.rand(len(features), 1, features.shape[2]) >= dropout) / (1 - dropout)
        hidden = functional.gelu(self.projection(features)).flatten(1)
        hidden = functional.gelu(self.hidden(functional.dropout(hidden, dropout, self.training)))
        hidden = functional.dropout(hidden, dropout, self.training)
        return self.signal(hidden)[:, 0], self.sense(hidden).log_softmax(-1)

    @torch.no_grad()
    def rename(self, old: Sequence[str], new: Sequence[str], mapping: Mapping[str, str]) -> None:
        """Each new sense starts as the mean of the old ones that map to it."""
        known, self.sense = self.sense, nn.Linear(_HIDDEN, len(new))
        for row, sense in enumerate(new):
            if sources := [index for index, name in enumerate(old) if mapping.get(name) == sense]:
                self.sense.weight[row] = known.weight[sources].mean(0)
                self.sense.bias[row] = known.bias[sources].logsumexp(0)

    def learn(
        self,
        features: Tensor,
        labels: Tensor,
        taught: Rows,
        validation: Rows,
        senses: Sequence[str],
        weights: tuple[float, float],
        recipe: Recipe,
        tick: Callable[[], None],
    ) -> None:
        """`labels` index `senses`, or are `NO_SENSE`. `weights` are of the coarse and the fine sense."""
        coarse = np.array([(Hierarchy.pdtb().path(sense) or (sense,))[0] for sense in senses])
        unrelated = torch.from_numpy(coarse[:, None] != coarse)

        def losses(batch: Rows) -> Iterator[Tensor]:
            signal, sense = self(features[batch], recipe.dropout)
            is_signal = labels[batch] != NO_SENSE
            sense, wanted = sense[is_signal], labels[batch][is_signal]
            loss = functional.binary_cross_entropy_with_logits(signal, is_signal.float(), reduction="sum")
            loss = loss - weights[0] * sense.masked_fill(unrelated[wanted], -torch.inf).logsumexp(1).sum()
            yield (loss - weights[1] * sense.gather(1, wanted[:, None]).sum()) / len(batch)

        optimise(self, recipe, lambda: shuffled(taught), losses, validation, tick)
