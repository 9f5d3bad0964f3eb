"""What the heads should learn about each row of a sheet."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from altlas.corpus.records import Paragraph
from altlas.spans._sheet import Sheet
from altlas.spans._words import Extent

NONE, SINGLE_WORD, MULTI_WORD = range(3)
OUTPUTS = 5
"""A tagger's logits for a word: the three classes, and whether a span starts and ends there."""
INITIAL_BIAS = (4.0, 0.0, 0.0, -4.0, -4.0)
"""Spans are rare. A tagger that starts out knowing so spends no steps on learning it."""


class Targets:
    """The sheet holds `paragraphs` and then `negatives`, of which only the words in spans are known."""

    def __init__(self, sheet: Sheet, paragraphs: Sequence[Paragraph], negatives: Sequence[Paragraph]) -> None:
        self.senses: dict[Extent, str] = {}
        self.known = (sheet.owners >= 0) & (sheet.owners < len(paragraphs))
        self.classes = np.full(len(sheet), NONE)
        self._edges = np.zeros((len(sheet), 2), np.float32)
        for index, paragraph in enumerate([*paragraphs, *negatives]):
            row = int(sheet.firsts[index])
            for (first, after), sense in sheet.words[index].extents(paragraph.spans).items():
                first, after = row + first, row + after
                self.known[first:after] = True
                if index < len(paragraphs):
                    self.senses[first, after] = sense
                    self.classes[first:after] = SINGLE_WORD if after - first == 1 else MULTI_WORD
                    self._edges[first, 0] = self._edges[after - 1, 1] = 1

    def loss(self, logits: Tensor, rows: Tensor, none_weight: float) -> Tensor:
        """The loss at each of the rows, for logits of the shape (..., *rows.shape, OUTPUTS)."""
        classes = torch.from_numpy(self.classes)[rows].to(logits.device).expand(logits.shape[:-1])
        edges = torch.from_numpy(self._edges)[rows].to(logits.device).expand(*classes.shape, 2)
        loss = -logits[..., :3].log_softmax(-1).gather(-1, classes[..., None])[..., 0]
        loss = loss + functional.binary_cross_entropy_with_logits(
            logits[..., 3:], edges, reduction="none"
        ).sum(-1)
        return loss * torch.where(classes == NONE, none_weight, 1.0)


def probabilities(logits: Tensor) -> Tensor:
    """(..., 3): that a word is in a span, starts one, and ends one."""
    return torch.cat([1 - logits[..., :3].softmax(-1)[..., :1], logits[..., 3:].sigmoid()], -1)
