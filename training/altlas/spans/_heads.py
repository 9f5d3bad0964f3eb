"""The ensemble: taggers that propose spans, and classifiers that judge them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import numpy.typing as npt
import torch
from torch import nn

from altlas.corpus.records import Span
from altlas.spans._candidates import Floats, best_apart, log_odds, propose
from altlas.spans._classifier import Classifier, describe
from altlas.spans._deep_tagger import DeepTagger
from altlas.spans._sheet import Scaler, Sheet
from altlas.spans._tagger import Tagger


class Found(NamedTuple):
    """A span whose score is its evidence: log odds before calibration."""

    span: Span
    by_member: Floats


class Member(nn.Module):
    """A tagger and a classifier that were taught the same texts."""

    def __init__(self, tagger: Tagger | DeepTagger, classifier: Classifier) -> None:
        super().__init__()
        self.tagger = tagger
        self.classifier = classifier


class Heads(nn.Module):
    def __init__(
        self, scaler: Scaler, members: list[Member], senses: Sequence[str], tagger_share: float
    ) -> None:
        super().__init__()
        self.scaler = scaler
        self.members = members
        self.ensemble = nn.ModuleList(members)
        self.senses = tuple(senses)
        self.tagger_share = tagger_share
        self.eval()

    @property
    def deep(self) -> bool:
        return isinstance(self.members[0].tagger, DeepTagger)

    def find(self, sheet: Sheet) -> list[list[Found]]:
        """Each text's candidates, in order and without overlaps."""
        words = sheet.owners >= 0
        return self.judge(
            sheet, self.members, [member.tagger.predict(sheet, words) for member in self.members]
        )

    @torch.inference_mode()
    def judge(self, sheet: Sheet, members: list[Member], probabilities: list[Floats]) -> list[list[Found]]:
        """The candidates of these members, given their taggers' probabilities."""
        found: list[list[Found]] = [[] for _ in sheet.words]
        mean = np.mean(probabilities, axis=0)
        extents = propose(mean)
        if not len(extents):
            return found
        signals, senses = _classify(sheet, members, extents)
        share = self.tagger_share
        evidence = share * log_odds(mean, extents) + (1 - share) * signals.mean(0)
        by_member = (
            share * np.stack([log_odds(own, extents) for own in probabilities]) + (1 - share) * signals
        )
        for index in best_apart(extents, evidence):
            text = sheet.owners[extents[index, 0]]
            first, after = extents[index] - sheet.firsts[text]
            offsets = sheet.words[text].offsets
            start, end = int(offsets[first, 0]), int(offsets[after - 1, 1])
            span = Span(start, end, self.senses[senses[index]], float(evidence[index]))
            found[text].append(Found(span, by_member[:, index]))
        return found


def _classify(
    sheet: Sheet, members: list[Member], extents: npt.NDArray[np.int64]
) -> tuple[Floats, list[int]]:
    """Each member's log odds of a signal, and the likeliest sense."""
    signals, senses = [], []
    for start in range(0, len(extents), 1024):
        features = describe(sheet, extents[start : start + 1024]).float()
        signal, sense = zip(*(member.classifier(features) for member in members), strict=True)
        signals.append(torch.stack(signal))
        senses += torch.stack(sense).exp().sum(0).argmax(1).tolist()
    return torch.cat(signals, 1).numpy(), senses
