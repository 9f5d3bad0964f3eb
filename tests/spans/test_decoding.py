import numpy as np
import pytest
from scipy.special import expit

from altlas.corpus.records import Span
from altlas.spans._calibration import Calibration
from altlas.spans._candidates import best_apart, log_odds, propose
from altlas.spans._words import split_words


def test_words_are_whole_in_any_script(tiny_encoder):
    text = "Größe,  naïve 😀\r\n因此 x2"
    words = split_words(text, next(tiny_encoder.tokens([text])).offsets)
    assert [text[a:b] for a, b in words.offsets] == ["Größe", ",", "naïve", "😀", "因", "此", "x2"]
    spans = [Span(1, 3, "inside"), Span(6, 8, "blank"), Span(7, 15, "wide"), Span(14, 18, "overlaps")]
    assert words.extents(spans) == {(0, 1): "inside", (2, 4): "wide"}


def test_spans_side_by_side_stay_two():
    start, end, nothing = [0.99, 0.99, 0.01], [0.99, 0.01, 0.99], [0, 0, 0]
    probabilities = np.array([nothing, start, end, start, end, nothing], np.float32)
    extents = propose(probabilities)
    best = extents[best_apart(extents, log_odds(probabilities, extents))]
    assert best.tolist() == [[1, 3], [3, 5]]


@pytest.mark.parametrize("precision", [0.8, 0.9])
def test_the_threshold_gives_the_precision_asked_for(precision):
    draw = np.random.default_rng(0)
    evidence = draw.normal(0, 3, 20_000)
    right = draw.random(len(evidence)) < expit(0.6 * evidence - 1)
    calibration = Calibration().refitted(evidence[:10_000], right[:10_000])
    shown = calibration.confidence(evidence[10_000:]) >= calibration.threshold(precision)
    assert right[10_000:][shown].mean() == pytest.approx(precision, abs=0.03)


def test_a_few_slips_do_not_flatten_a_fitted_calibration():
    evidence = [5.0] * 40 + [-3.0] * 20
    right = [False] * 5 + [True] * 35 + [False] * 18 + [True] * 2
    assert Calibration().refitted(evidence, right).slope < 0.7
    assert Calibration(quantiles=(0.9, 0.1)).refitted(evidence, right).slope > 0.85


def test_the_threshold_neither_pads_a_good_model_nor_flatters_a_bad_one():
    assert Calibration(quantiles=(0.99,) * 19 + (0.01,)).threshold(0.8) == 0.4
    assert Calibration(quantiles=(0.5, 0.3)).threshold(0.8) == 0.8
    assert Calibration().refitted([], []) == Calibration()
