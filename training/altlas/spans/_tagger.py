"""The tagger of the fast profile: a small convolutional tower on each of the two cached layers."""

import math
from collections.abc import Callable, Iterator

import numpy as np
import numpy.typing as npt
import torch
from torch import Tensor, nn
from torch.nn import functional

from altlas.spans._optimising import Recipe, Rows, optimise, shuffled
from altlas.spans._sheet import GAP, LAYERS, Sheet
from altlas.spans._targets import INITIAL_BIAS, NONE, OUTPUTS, Targets, probabilities

_HIDDEN = 128
_BLOCK = 8
_EMPTY_BLOCKS_PER_SPAN_BLOCK = 2
_LEAST_EMPTY_BLOCKS = 256
_UNSEEN_LOSS = 0.1
_ROWS_AT_ONCE = 2048


class _Linears(nn.Module):
    """One linear layer for each tower."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter((2 * torch.rand(LAYERS, inputs, outputs) - 1) / math.sqrt(inputs))
        self.bias = nn.Parameter(torch.zeros(LAYERS, 1, outputs))

    def forward(self, given: Tensor) -> Tensor:
        return torch.baddbmm(self.bias, given.flatten(1, 2), self.weight).view(*given.shape[:3], -1)


class Tagger(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.projection = _Linears(width, _HIDDEN)
        self.convolutions = nn.ModuleList(_Linears(3 * _HIDDEN, _HIDDEN) for _ in range(GAP))
        self.output = _Linears(_HIDDEN, OUTPUTS)
        self.output.bias.data[:] = torch.tensor(INITIAL_BIAS)

    def forward(self, vectors: Tensor, dropout: float = 0.0) -> Tensor:
        """(layers, runs, words, width) to the logits of all but the `GAP` words at each end."""
        hidden = functional.gelu(self.projection(_drop(vectors, dropout)))
        for convolution in self.convolutions:
            seen = _drop(hidden, 0.6 * dropout)
            neighbours = torch.cat([seen[:, :, :-2], seen[:, :, 1:-1], seen[:, :, 2:]], -1)
            hidden = hidden[:, :, 1:-1] + functional.gelu(convolution(neighbours))
        logits: Tensor = self.output(_drop(hidden, 0.6 * dropout))
        return logits

    @torch.inference_mode()
    def predict(self, sheet: Sheet, wanted: npt.NDArray[np.bool_]) -> npt.NDArray[np.float32]:
        """The probabilities of the wanted rows, which are whole texts; zeros elsewhere."""
        read = wanted.copy()
        for shift in range(1, GAP + 1):
            read[shift:] |= wanted[:-shift]
            read[:-shift] |= wanted[shift:]
        rows = np.flatnonzero(read)
        found = np.zeros((len(sheet), 3), np.float32)
        for start in range(0, len(rows) - 2 * GAP, _ROWS_AT_ONCE):
            run = rows[start : start + _ROWS_AT_ONCE + 2 * GAP]
            logits = self(sheet.vectors(torch.from_numpy(run)[None]))
            found[run[GAP:-GAP]] = probabilities(logits).mean(0)[0].numpy()
        found[~wanted] = 0
        return found

    def learn(
        self,
        sheet: Sheet,
        targets: Targets,
        taught: npt.NDArray[np.bool_],
        recipe: Recipe,
        none_weight: float,
        tick: Callable[[], None],
    ) -> None:
        """Each epoch reads all blocks of words with a span, and of the rest mostly those that it got wrong.

        Most words are plainly no signal, so this takes a fifth of the time of reading everything.
        """
        counted = taught & targets.known
        blocks = np.minimum(np.arange(0, len(sheet), _BLOCK)[:, None] + np.arange(_BLOCK), len(sheet) - 1)
        blocks = blocks[counted[blocks].any(1)]
        has_span = (counted & (targets.classes != NONE))[blocks].any(1)
        full, empty = np.flatnonzero(has_span), np.flatnonzero(~has_span)
        quota = min(len(empty), max(_EMPTY_BLOCKS_PER_SPAN_BLOCK * len(full), _LEAST_EMPTY_BLOCKS))
        last_loss = np.full(len(blocks), _UNSEEN_LOSS)

        def draw() -> Rows:
            # The smallest of exponential draws over the weights are a sample without replacement.
            waits = torch.empty(len(empty)).exponential_().numpy() / np.sqrt(last_loss[empty] + 0.004)
            chosen = np.concatenate([full, empty[waits.argsort()[:quota]]])
            return shuffled(chosen)

        def losses(batch: Rows) -> Iterator[Tensor]:
            rows = torch.from_numpy(blocks[batch])
            logits = self(sheet.vectors(rows[:, :1] + torch.arange(-GAP, _BLOCK + GAP)), recipe.dropout)
            loss = targets.loss(logits, rows, none_weight).mean(0) * torch.from_numpy(counted)[rows]
            last_loss[batch] = loss.detach().sum(1).clamp(max=4).numpy()
            yield loss.mean()

        optimise(self, recipe, draw, losses, np.zeros(0, np.int64), tick)


def _drop(given: Tensor, share: float) -> Tensor:
    """Drops the same dimensions from a whole run; a draw for each word would cost as much as the layer."""
    if not share:
        return given
    return given * ((torch.rand(*given.shape[:2], 1, given.shape[3]) >= share) / (1 - share))
