import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import accuracy_score, f1_score

from altlas.cartography import cues as module
from altlas.cartography.balancing import balance, probe_after_balancing
from altlas.cartography.ballots import index_votes
from altlas.cartography.cues import audit_cues, npmi, run_probe, score_probe
from altlas.cartography.wording import cue_candidates, words
from tests.cartography.crowds import simulate, simulate_spans


def audited(table):
    ballots = index_votes(table)
    ngrams = cue_candidates(ballots)
    return ballots, ngrams, audit_cues(ballots, ngrams, 0)


def test_a_planted_cue_is_discovered_with_its_place():
    table, _ = simulate(cues={"result": "Zounds"})
    ballots, _, audit = audited(table)
    cue = audit.cues.set_index("cue").loc["sep zounds"]
    cued = table.items["text2"].str.startswith("Zounds")
    assert (cue["label"], cue["items"], cue["folds"]) == ("result", cued.sum(), 5)
    assert cue["wording"] == "the second text starts with “zounds”"
    assert ((audit.item_cue >= 0) == cued & (ballots.majority == ballots.labels.index("result"))).all()
    for probe in audit.probes:
        assert (probe["macro_f1"] > 0.7) == (probe["label"] == "result")
    assert {probe["labels"] for probe in audit.probes} == {"majority", "raw"}


@pytest.mark.parametrize("seed", range(3))
def test_no_cue_is_found_in_noise(seed):
    assert audited(simulate(cues={}, seed=seed)[0])[2].cues.empty


def test_a_spans_cue_is_a_phrase_that_decides_the_label():
    cues = audited(simulate_spans())[2].cues
    assert cues[["cue", "label", "share"]].to_numpy().tolist() == [["led to", "result", 1]]


def test_a_probe_without_words_in_favour_answers_no():
    present = sparse.csr_matrix(np.arange(100)[:, None] < 10, dtype=float)
    yes = (np.arange(100) >= 80).astype(float)
    assert run_probe(present, yes, 1 - yes, np.arange(100) % 5).accuracy == pytest.approx(0.8)


def test_words():
    assert words("Sep 11: it’s 因为") == ["sep.", "11", "it’s", "因", "为"]


def test_npmi_at_its_three_landmarks():
    half = np.full(3, 0.5)
    assert npmi(np.array([0, 0.25, 0.5]), half, half) == pytest.approx([-1, 0, 1])


def test_probe_scores_agree_with_scikit_learn():
    truth, predicted = np.random.default_rng(0).random((2, 50)) < 0.3
    expected = accuracy_score(truth, predicted), f1_score(truth, predicted, average="macro")
    assert score_probe(predicted, truth * 1.0, ~truth * 1.0) == pytest.approx(expected)


def test_balancing_takes_the_cues_advantage_away():
    ballots, ngrams, audit = audited(simulate(800)[0])
    balanced = balance(ballots, audit, 0)
    rich = audit.item_cue >= 0
    assert balanced["weight"].mean() == pytest.approx(1)
    assert balanced["weight"][rich].max() < 0.5
    assert (balanced["split"][~rich] == "test").mean() == pytest.approx(0.2, abs=0.03)
    assert "test" not in set(balanced["split"][rich])
    (row,) = probe_after_balancing(ballots, audit, ngrams, balanced["split"].to_numpy(), 0)
    assert row["balanced"] < 0.62 < 0.7 < min(row["all"], row["random_subset"])


def test_a_probe_that_learns_from_a_sample_still_counts_its_cue_in_all_items(monkeypatch):
    monkeypatch.setattr(module, "_MOST_EXAMPLES", 40)
    table, _ = simulate(cues={"result": "Zounds"})
    cue = audited(table)[2].cues.set_index("cue").loc["sep zounds"]
    assert (cue["label"], cue["items"]) == ("result", table.items["text2"].str.startswith("Zounds").sum())
