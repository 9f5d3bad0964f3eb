"""How far workers follow pre-labels, measured against tasks where the same model's spans were withheld."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import numpy.typing as npt
import pandas as pd

from altlas.corpus.records import Span

_RESAMPLES = 1000
_MIN_TASKS = 5


@dataclass(frozen=True)
class Exposure:
    """One worker's answer on one task, beside the spans that the model had for it."""

    task: str
    answer: Sequence[Span]
    offered: Sequence[Span]
    shown: bool
    seconds: float | None = None


def anchoring(exposures: Sequence[Exposure]) -> tuple[pd.DataFrame | None, str]:
    """A row for answers with pre-labels and one for those without, and the finding as a sentence."""
    if not exposures:
        return None, "No answer has been given to a task with pre-labels, shown or withheld."
    frame = pd.DataFrame(
        [
            (e.task, e.shown, len(e.offered), len(_marks(e.offered) & _marks(e.answer)), e.seconds)
            for e in exposures
        ],
        columns=["task", "shown", "offered", "kept", "seconds"],
    ).astype({"seconds": float})
    groups = {"shown": frame[frame["shown"]], "withheld": frame[~frame["shown"]]}
    table = pd.DataFrame(
        {
            "pre-labels": name,
            "answers": len(group),
            "model's spans": group["offered"].sum(),
            "acceptance rate": group["kept"].sum() / group["offered"].sum()
            if group["offered"].any()
            else np.nan,
            "median seconds a task": group["seconds"].dropna().median(),
        }
        for name, group in groups.items()
    )
    # Answers to one task are not independent, so tasks are what is resampled.
    shown, withheld = (
        g[g["offered"] > 0].groupby("task")[["kept", "offered"]].sum().to_numpy() for g in groups.values()
    )
    if min(len(shown), len(withheld)) < _MIN_TASKS:
        return (
            table,
            f"The anchoring effect needs {_MIN_TASKS} answered tasks with a model's span on each side.",
        )
    rng = np.random.default_rng(0)
    low, high = np.quantile(_resampled_rates(shown, rng) - _resampled_rates(withheld, rng), [0.025, 0.975])
    seen, unseen = table["acceptance rate"]
    return table, (
        f"Workers give the model's exact span and sense {seen:.0%} of the time when they see it, and "
        f"{unseen:.0%} "
        f"when they do not: an anchoring effect of {100 * (seen - unseen):+.0f} points (95% interval "
        f"{100 * low:+.0f} to {100 * high:+.0f}). "
        "The order serves harder tasks than the control, which can hide some."
    )


def _marks(spans: Sequence[Span]) -> set[tuple[int, int, str]]:
    return {(span.start, span.end, span.sense) for span in spans}


def _resampled_rates(tasks: npt.NDArray[np.int64], rng: np.random.Generator) -> npt.NDArray[np.float64]:
    sums = np.array([rng.choice(tasks, len(tasks)).sum(axis=0) for _ in range(_RESAMPLES)])
    return np.asarray(sums[:, 0] / sums[:, 1])
