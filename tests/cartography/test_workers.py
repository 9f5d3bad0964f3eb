import pytest

from altlas.cartography.ballots import index_votes
from altlas.cartography.consensus import find_consensus
from altlas.cartography.cues import audit_cues
from altlas.cartography.wording import cue_candidates
from altlas.cartography.workers import describe_workers
from altlas.corpus.span_votes import span_table
from altlas_backend.demo.samples import span_samples
from tests.cartography.crowds import careful, simulate


def described(table, gold=None):
    ballots = index_votes(table, gold=gold)
    audit = audit_cues(ballots, cue_candidates(ballots), 0)
    return describe_workers(ballots, find_consensus(ballots), audit).set_index("worker")


@pytest.mark.parametrize("seed", range(3))
def test_a_worker_who_differs_is_told_from_one_who_guesses(seed):
    swap = {"result": "precedence", "precedence": "result"}
    crowd = {f"w{number}": careful(0.9) for number in range(8)} | {
        "differs": lambda truth, random: careful(0.9)(swap.get(truth, truth), random),
        "guesses": careful(0),
        "sloppy": careful(0.45),
        "stuck": lambda *_: "contrast",
    }
    table, truth = simulate(400, votes=6, workers=crowd, seed=seed)
    table.votes["seconds"] = table.votes["worker"].map({"guesses": 2.0}).fillna(20.0)
    workers = described(table, {item: [label] for item, label in truth[:40].items()})
    assert workers["pattern"][workers["pattern"] != "typical"].to_dict() == {
        "differs": "differs consistently",
        "guesses": "random",
        "sloppy": "noisy",
        "stuck": "one answer",
    }
    assert workers["bias_label"]["stuck"] == "contrast"
    assert workers["median_seconds"][["guesses", "w0"]].tolist() == [2, 20]
    assert workers["reliability"]["guesses"] < 0.2 < 0.7 < workers["reliability"]["w0"]
    assert workers["cue_following"]["differs"] < 0.2 < 0.7 < workers["cue_following"]["w0"]
    assert workers["gold_accuracy"]["guesses"] < workers["gold_accuracy"]["w0"]


def test_nothing_is_claimed_of_workers_who_share_no_item():
    workers = described(simulate(100, votes=1)[0])
    assert set(workers["pattern"]) == {"too few votes"}
    assert workers[["agreement", "reliability", "median_seconds", "gold_accuracy"]].isna().all(axis=None)


def test_a_worker_whose_votes_look_careful_is_not_called_noisy():
    workers = described(span_table(span_samples(seed=23)))
    mixes_up_near_senses = workers.loc["simulated-5"]
    assert mixes_up_near_senses["agreement"] < 0.45 < 0.95 < mixes_up_near_senses["reliability"]
    assert mixes_up_near_senses["pattern"] == "typical"
