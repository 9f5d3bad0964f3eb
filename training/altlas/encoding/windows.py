"""Overlapping windows over a sequence that is too long to read at once."""

from itertools import pairwise
from typing import NamedTuple


class Window(NamedTuple):
    read: slice
    """The positions that are read together."""
    kept: slice
    """The part of the window, counted from its start, that no other window sees with more context."""


def windows(length: int, size: int) -> list[Window]:
    """Windows that overlap by at least a quarter. Their kept parts hold each position once, in order."""
    starts = [*range(0, length - size, size - size // 4), max(length - size, 0)]
    seams = [0, *((left + size + right) // 2 for left, right in pairwise(starts)), length]
    return [
        Window(slice(start, min(start + size, length)), slice(seams[i] - start, seams[i + 1] - start))
        for i, start in enumerate(starts)
        if length
    ]
