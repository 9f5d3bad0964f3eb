"""Keeps near-duplicates apart in the order, by MinHash bands."""

import re
from collections.abc import Iterable

import numpy as np
import numpy.typing as npt

_SHINGLE = 5
_BANDS, _ROWS = 16, 4
_SIMILAR = 0.6
_CHUNK = 4096

_NOISE = re.compile(r"[\W_]+")
_NUMBER = re.compile(r"\d+")
_MULTIPLIERS = np.random.default_rng(0).integers(2**64, size=(_BANDS * _ROWS, 1), dtype=np.uint64) | 1


class DuplicateSpacer:
    """Takes the slices of one pool in turn. Time and memory grow in step with the pool."""

    def __init__(self) -> None:
        self._kind_by_band: dict[int, int] = {}
        self._signatures: list[bytes] = []
        self._counts: list[int] = []

    def space(self, texts: Iterable[str], priorities: npt.ArrayLike) -> npt.NDArray[np.float64]:
        """Priorities in 0..1 that put every first of its kind before any second, and so on.

        Firsts keep their order, within 0.5..1. In one slice, the first is the one of highest priority.
        """
        given = np.asarray(priorities, dtype=np.float64)
        pairs = list(zip(texts, given, strict=True))
        places = np.empty(len(pairs))
        for index in np.argsort(-given, kind="stable"):
            kind = self._kind(pairs[index][0])
            self._counts[kind] += 1
            places[index] = self._counts[kind]
        # The nth of a kind lies between 1/(n+1) and 1/n, and never reaches the band above it.
        return np.asarray((places + 0.999 * given) / (places * (places + 1)))

    def _kind(self, text: str) -> int:
        signature = _signature(text)
        bands = [hash((band, *rows)) for band, rows in enumerate(signature.reshape(_BANDS, _ROWS).tolist())]
        for kind in sorted({self._kind_by_band[band] for band in bands if band in self._kind_by_band}):
            if np.mean(np.frombuffer(self._signatures[kind], np.uint32) == signature) >= _SIMILAR:
                break
        else:
            kind = len(self._counts)
            self._counts.append(0)
            self._signatures.append(signature.tobytes())
        for band in bands:
            self._kind_by_band.setdefault(band, kind)
        return kind


def _signature(text: str) -> npt.NDArray[np.uint32]:
    """Two signatures agree in about the share of character runs that their texts have in common."""
    plain = _NUMBER.sub("0", _NOISE.sub(" ", text.casefold())).strip() or text
    points = np.frombuffer(plain.ljust(_SHINGLE).encode("utf-32-le", "surrogatepass"), np.uint32)
    shingles = np.zeros(len(points) - _SHINGLE + 1, np.uint64)
    for shift in range(_SHINGLE):
        shingles = (shingles + points[shift : shift + len(shingles)]) * _MULTIPLIERS[shift]
        shingles ^= shingles >> 32
    least = [(_MULTIPLIERS * shingles[at : at + _CHUNK]).min(1) for at in range(0, len(shingles), _CHUNK)]
    return np.asarray(np.min(least, 0) >> 16).astype(np.uint32)
