import numpy as np
import pandas as pd
import pytest

from altlas.cartography.statistics import mann_whitney, odds_ratio, regression


def test_odds_ratio_with_woolfs_interval():
    trait = pd.Series([True] * 10 + [False] * 5 + [True] * 10 + [False] * 40)
    result = odds_ratio(trait, pd.Series([True] * 15 + [False] * 50), "it")
    error = np.sqrt(1 / 10 + 1 / 5 + 1 / 10 + 1 / 40)
    assert result["odds_ratio"] == pytest.approx(8)
    assert result["interval"] == pytest.approx(8 * np.exp([-1.96 * error, 1.96 * error]), rel=1e-3)


def test_an_empty_cell_gives_counts_and_no_invented_ratio():
    result = odds_ratio(pd.Series([True, False, False, False]), pd.Series([True, True, False, False]), "it")
    assert result == {
        "not_computed": "a count is zero: 1 of the 2 hardest examples have it, and 0 of the other 2"
    }


def test_regression_recovers_coefficients_and_leaves_out_a_constant():
    agreement, frequency, noise = np.random.default_rng(0).random((3, 500))
    confidence = 0.2 * agreement + 0.5 * frequency + noise / 10
    rows = pd.DataFrame(
        {"item": range(500), "agreement": agreement, "frequency": frequency, "confidence": confidence}
    )
    fit = regression(rows)
    assert fit["agreement"]["interval"][0] < 0.2 < fit["agreement"]["interval"][1]
    assert fit["frequency"]["coefficient"] == pytest.approx(0.5, abs=0.01)
    assert "not_computed" in regression(rows.assign(agreement=1.0))["agreement"]
    assert "not_computed" in regression(rows.assign(agreement=frequency))

    # Ten votes on an item are not ten items.
    repeated = regression(pd.concat([rows] * 10, ignore_index=True))
    assert repeated["agreement"]["interval"] == pytest.approx(fit["agreement"]["interval"], rel=1e-3)


def test_mann_whitney():
    result = mann_whitney(pd.Series([1, 2, 4]), pd.Series([3, 5, 6]))
    assert (result["u"], result["rare_is_higher"], result["p_value"]) == pytest.approx((1, 1 / 9, 0.2))
    assert result["interval"] == pytest.approx([0, 1 / 9 + 1.96 * np.sqrt(2 / 81)])
