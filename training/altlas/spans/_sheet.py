"""Many texts as one run of word vectors, which heads read in pieces of any size without padding."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import numpy.typing as npt
import torch
from torch import Tensor, nn

from altlas.encoding.encoder import Encoded
from altlas.spans._words import Words, split_words

GAP = 2
"""Empty rows round each text. No head looks further, so texts do not affect each other."""
LAYERS = 2

_STEPS_PER_DEVIATION = 20  # A byte then holds six standard deviations, and a corpus fits in memory.


class Scaler(nn.Module):
    """Standardises each dimension, since a few of an encoder's are many times larger than the rest."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(LAYERS, 1, width))
        self.register_buffer("deviation", torch.ones(LAYERS, 1, width))

    def fit(self, sample: Iterable[Encoded]) -> None:
        count, sums = 0, torch.zeros(2, *self.mean.shape, dtype=torch.float64)
        for encoded in sample:
            vectors = _layers(encoded)
            count += vectors.shape[1]
            sums += torch.stack([vectors.sum(1, keepdim=True), vectors.square().sum(1, keepdim=True)])
        mean, squares = sums / max(count, 1)
        self.mean.copy_(mean)
        deviation = (squares - mean.square()).clamp(min=1e-6).sqrt()
        self.deviation.copy_(deviation.maximum(deviation.median(-1, keepdim=True).values / 2))

    def forward(self, encoded: Encoded, words: Words) -> Tensor:
        """(layers, words, width) in bytes: the mean of each word's tokens."""
        vectors = _layers(encoded)
        first, after = torch.from_numpy(words.tokens).T
        means = vectors.index_select(1, first)
        for word in (after - first > 1).nonzero().flatten().tolist():
            means[:, word] = vectors[:, words.tokens[word, 0] : words.tokens[word, 1]].mean(1)
        scaled = means.sub_(self.mean).mul_(_STEPS_PER_DEVIATION / self.deviation)
        return scaled.round_().clamp_(-127, 127).to(torch.int8)


def _layers(encoded: Encoded) -> Tensor:
    return torch.from_numpy(np.stack([encoded.midway, encoded.vectors])).float()


@dataclass(frozen=True)
class Sheet:
    words: list[Words]
    firsts: npt.NDArray[np.int64]
    """The row of each text's first word."""
    owners: npt.NDArray[np.int64]
    """The text of each row; -1 in the gaps."""
    packed: Tensor
    """(rows, layers, width) in bytes."""
    tokens: list[Encoded]
    """Kept only for taggers that run further layers of the encoder."""

    def __len__(self) -> int:
        return len(self.owners)

    def vectors(self, rows: Tensor) -> Tensor:
        """(layers, *rows.shape, width). Rows beyond either end are empty."""
        taken = self.packed.index_select(0, rows.flatten().clamp(0, len(self) - 1)).transpose(0, 1)
        vectors = taken.to(torch.float32, memory_format=torch.contiguous_format)
        return vectors.mul_(1 / _STEPS_PER_DEVIATION).view(LAYERS, *rows.shape, -1)


def make_sheet(texts: Sequence[str], encoded: Iterable[Encoded], scaler: Scaler, keep_tokens: bool) -> Sheet:
    width = scaler.mean.shape[-1]
    gap = bytes(GAP * LAYERS * width)
    content = bytearray(gap)  # It grows in place, where joining parts would need the memory twice.
    all_words, firsts, tokens, owners = [], [], [], [-1] * GAP
    for index, (text, one) in enumerate(zip(texts, encoded, strict=True)):
        words = split_words(text, one.offsets)
        content += scaler(one, words).transpose(0, 1).contiguous().numpy().tobytes() + gap
        all_words.append(words)
        firsts.append(len(owners))
        owners += [index] * len(words) + [-1] * GAP
        if keep_tokens:
            tokens.append(one)
    packed = torch.frombuffer(content, dtype=torch.int8).view(-1, LAYERS, width)
    return Sheet(all_words, np.array(firsts, np.int64), np.array(owners), packed, tokens)
