import pandas as pd

from altlas.corpus.records import Span
from altlas.review.anchoring import Exposure, anchoring
from altlas.review.disagreement import disagreement_queue
from altlas.review.random_sample import random_queue

OFFERED = [Span(0, 4, "result", 0.9)]


def exposures(shown, kept, total, seconds):
    answers = [[Span(0, 4, "result")]] * kept + [[Span(0, 4, "reason")]] * (total - kept)
    return [
        Exposure(f"{shown}{task}", answer, OFFERED, shown, seconds) for task, answer in enumerate(answers)
    ]


def test_anchoring_is_the_gap_between_shown_and_withheld_spans():
    table, finding = anchoring(exposures(True, 90, 100, 10) + exposures(False, 24, 40, 25))
    assert list(table["acceptance rate"]) == [0.9, 0.6]
    assert list(table["median seconds a task"]) == [10, 25]
    assert "+30 points" in finding


def test_too_few_blind_tasks_give_no_effect():
    table, finding = anchoring(exposures(True, 9, 10, None))
    assert "needs 5" in finding and pd.isna(table["acceptance rate"][1])


def test_the_queues_on_request():
    items = pd.DataFrame({"item": map(str, range(100)), "votes": 4, "agreement": [0.75, 0.5] + [1] * 98})
    assert list(disagreement_queue(items)["item"]) == ["1", "0"]
    sample = set(random_queue(items, 10, seed=0)["item"])
    assert len(sample) == 10 and sample != set(random_queue(items, 10, seed=1)["item"])
    assert sample & set(items["item"][:50]) <= set(random_queue(items[:50], 10, seed=0)["item"])
