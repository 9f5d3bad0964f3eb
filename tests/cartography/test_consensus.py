import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score

from altlas.cartography import consensus as module
from altlas.cartography.ballots import index_votes
from altlas.cartography.consensus import find_consensus
from altlas.cartography.text_evidence import text_evidence
from altlas.cartography.wording import cue_candidates
from altlas.corpus.records import CrowdTable
from tests.cartography.crowds import careful, simulate, table_of

MIXED = {
    f"w{number}": careful(accuracy) for number, accuracy in enumerate([0.95] * 4 + [0.6] * 2 + [0.05] * 3)
}


def errors(ballots, truth, evidence=()):
    posterior = find_consensus(ballots, evidence).posterior
    wrong = np.array(ballots.labels)[ballots.majority] != truth.to_numpy()
    return wrong, 1 - posterior[np.arange(len(wrong)), ballots.majority]


def test_error_scores_are_calibrated_and_beat_agreement():
    table, truth = simulate(1500, workers=MIXED)
    ballots = index_votes(table)
    wrong, score = errors(ballots, truth)
    assert average_precision_score(wrong, score) > average_precision_score(wrong, -ballots.agreement) + 0.2
    for low, high in [(0, 0.1), (0.1, 0.5), (0.5, 1)]:
        band = (score >= low) & (score <= high)
        assert score[band].mean() == pytest.approx(wrong[band].mean(), abs=0.1)


def test_with_one_anonymous_vote_an_item_the_texts_find_errors():
    cues = {"precedence": "After", "result": "So", "contrast": "But", "conjunction": "And"}
    table, truth = simulate(600, votes=1, workers={"": careful(0.85)}, cues=cues)
    ballots = index_votes(table)
    noise = np.random.default_rng(0).normal(size=(600, 8))
    evidence = text_evidence(ballots, find_consensus(ballots).posterior, noise, cue_candidates(ballots), 0)
    wrong, score = errors(ballots, truth, evidence)
    assert average_precision_score(wrong, score) > 4 * wrong.mean()


@pytest.mark.parametrize("width", [8, 200])
def test_text_evidence_never_sees_an_items_own_votes(width):
    ballots = index_votes(simulate(100, cues={})[0])
    features = np.random.default_rng(0).normal(size=(100, width))
    targets = np.eye(4)[ballots.majority]
    for scores in text_evidence(ballots, targets, features, cue_candidates(ballots), 0):
        assert np.corrcoef(scores.ravel(), (targets - targets.mean(axis=0)).ravel())[0, 1] < 0.2


def test_a_shared_minority_reading_is_not_an_error_and_a_stray_vote_is():
    table, _ = simulate(300, votes=8)
    answers = {"split": ["result"] * 5 + ["precedence"] * 3, "stray": ["result"] * 7 + ["precedence"]}
    added = [(item, f"w{n}", label) for item in answers for n, label in enumerate(answers[item])]
    consensus = find_consensus(index_votes(table_of([*table.votes.to_numpy().tolist(), *added])))
    assert consensus.vote_error[-9] < 0.3 < 0.6 < consensus.vote_error[-1]


def test_gold_pins_items_and_tells_workers_apart():
    table, truth = simulate(200, votes=1, workers={"good": careful(1), "bad": careful(0)})
    gold = {item: [label] for item, label in truth[:100].items()}
    ballots = index_votes(table, gold=gold)
    consensus = find_consensus(ballots)
    assert consensus.posterior[ballots.gold] == pytest.approx(1)
    bad, good = consensus.reliability[:, 0]
    assert bad < 0.3 < 0.8 < good


def test_reliability_is_less_certain_with_fewer_votes():
    table, _ = simulate(400, workers=MIXED)
    votes = table.votes.copy()
    votes.loc[:2, "worker"] = ["new1", "new2", "new3"]
    ballots = index_votes(CrowdTable(table.items, votes))
    mean, low, high = find_consensus(ballots).reliability.T
    assert ((low <= mean) & (mean <= high)).all()
    assert (high - low)[:3].min() > 1.5 * (high - low)[3:].max()


@given(
    st.lists(st.tuples(*map(st.sampled_from, ("xyz", ["", "p", "q"], ["a", "b", "c", "a;b"]))), min_size=1)
)
def test_scores_are_probabilities(votes):
    consensus = find_consensus(index_votes(table_of(votes)))
    assert consensus.posterior.sum(axis=1) == pytest.approx(1)
    assert ((consensus.vote_error >= 0) & (consensus.vote_error <= 1)).all()


def test_slices_of_the_votes_give_what_all_at_once_give(monkeypatch):
    table, _ = simulate(60, workers=MIXED)
    ballots = index_votes(CrowdTable(table.items, table.votes.sample(frac=1, random_state=0)))
    whole = find_consensus(ballots)
    monkeypatch.setattr(module, "_SLICE", 17)
    for name, sliced in vars(find_consensus(ballots)).items():
        assert sliced == pytest.approx(getattr(whole, name), abs=1e-6), name
