"""From a span's evidence to the probability that it is exactly right, and from a precision to a threshold."""

from dataclasses import dataclass

import numpy as np
import numpy.typing as npt
from scipy.optimize import minimize
from scipy.special import expit

# How firmly the slope and the intercept are held: at their defaults, and once they have been fitted.
_LOOSE = np.array([10.0, 10.0])
_FIRM = np.array([200.0, 15.0])
_QUANTILES = 200
_LEAST_CANDIDATES = 30


@dataclass(frozen=True)
class Calibration:
    slope: float = 1.0
    intercept: float = -1.0
    quantiles: tuple[float, ...] = ()
    """Of the confidences on texts that the heads had not seen, highest first."""

    def confidence(self, evidence: npt.ArrayLike) -> npt.NDArray[np.float64]:
        return np.asarray(expit(self.slope * np.asarray(evidence, np.float64) + self.intercept))

    def threshold(self, precision: float) -> float:
        """The lowest confidence at which the shown spans' mean confidence is still `precision`.

        It is at least half of that: a model that is better than asked does not pad its spans with bad ones.
        """
        confidences = np.array(self.quantiles)
        enough = confidences[confidences.cumsum() >= precision * np.arange(1, len(confidences) + 1)]
        return max(float(enough.min(initial=precision)), precision / 2)

    def refitted(self, evidence: npt.ArrayLike, right: npt.ArrayLike) -> "Calibration":
        """Platt scaling, which stays near this calibration where the spans are few."""
        scores, truth = np.asarray(evidence, np.float64), np.asarray(right, np.float64)
        prior = np.array([self.slope, self.intercept])

        def loss(line: npt.NDArray[np.float64]) -> float:
            logits = line[0] * scores + line[1]
            misfit = (np.logaddexp(0, logits) - truth * logits).sum()
            return float(misfit + (_FIRM if self.quantiles else _LOOSE) @ np.square(line - prior) / 2)

        slope, intercept = minimize(loss, prior, bounds=[(0.05, None), (None, None)]).x.tolist()
        if len(scores) < _LEAST_CANDIDATES:
            return Calibration(slope, intercept, self.quantiles)
        quantiles = np.quantile(expit(slope * scores + intercept), np.linspace(1, 0, _QUANTILES))
        return Calibration(slope, intercept, tuple(quantiles.round(4).tolist()))
