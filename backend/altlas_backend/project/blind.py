"""The blind control: a fixed random share of tasks, served without pre-labels and regardless of the order."""

import hashlib
from collections.abc import Mapping, Sequence

import numpy as np


def is_blind(key: str, task: int, share: float) -> bool:
    """Raising the share only adds tasks."""
    return draw(key, task) < share


def draw(*seed: object) -> float:
    return int.from_bytes(hashlib.sha256(repr(seed).encode()).digest()[:6]) / 2**48


def interleave(priorities: Mapping[int, float], blind: Sequence[int], seed: object) -> dict[int, float]:
    """Adds priorities that put the blind tasks at even steps through the others, in random order."""
    shuffled = sorted(blind, key=lambda task: draw(seed, task))
    if len(priorities) < 2:
        return {**priorities, **{task: 0.5 + draw(seed, task) / 2 for task in shuffled}}
    steps = (np.arange(len(shuffled)) + 0.5) / max(len(shuffled), 1)
    placed = np.quantile(list(priorities.values()), 1 - steps)
    return {**priorities, **dict(zip(shuffled, placed.tolist(), strict=True))}
