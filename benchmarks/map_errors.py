"""How well each method finds wrong majority labels. Needs the `bench` extra."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from cleanlab.multiannotator import get_label_quality_multiannotator
from cleanlab.rank import get_label_quality_scores
from crowdkit.aggregation import DawidSkene
from map_common import arguments, crowd, default_encoder, show
from scipy.special import logit
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from altlas.cartography.ballots import Ballots, index_votes
from altlas.cartography.consensus import find_consensus
from altlas.cartography.features import item_features
from altlas.cartography.settings import MapSettings
from altlas.cartography.text_evidence import text_evidence
from altlas.cartography.wording import cue_candidates
from altlas.corpus.records import LABEL_SEPARATOR, CrowdTable
from altlas.encoding.encoder import Encoder
from altlas.review.analysis import Analysis, analyse

ORDERS = 200
FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)


def orders(scores: np.ndarray) -> np.ndarray:
    """Rankings, most suspect first, with equal scores in random order."""
    random = np.random.default_rng(0)
    return np.array([np.lexsort((random.random(len(scores)), -scores)) for _ in range(ORDERS)])


def average_precision(wrong: np.ndarray, scores: np.ndarray) -> float:
    if not wrong.any():
        return np.nan
    hits = wrong[orders(scores)]
    return float((hits * hits.cumsum(axis=1) / np.arange(1, len(wrong) + 1)).sum(axis=1).mean() / wrong.sum())


def calibration_error(wrong: np.ndarray, scores: np.ndarray) -> float:
    """The mean gap between score and error rate, over ten bins of equal width."""
    return float(np.abs(np.bincount((scores * 10).clip(0, 9).astype(int), scores - wrong)).sum() / len(wrong))


def is_wrong(ballots: Ballots, truth: pd.Series) -> np.ndarray:
    return np.array(ballots.labels)[ballots.majority] != truth[ballots.items["item"]].to_numpy()


def measure(ballots: Ballots, wrong: np.ndarray, scores: np.ndarray) -> dict[str, float]:
    rare, decided = ballots.label_items[ballots.majority] < 0.05 * len(wrong), ~ballots.tied
    top = orders(scores)[:, : len(wrong) // 10]
    return {
        "AP": average_precision(wrong, scores),
        "AP, no ties": average_precision(wrong[decided], scores[decided]),
        "AP, rare": average_precision(wrong[rare], scores[rare]),
        "top tenth: errors": wrong[top].mean(),
        "top tenth: rare but correct": (rare & ~wrong)[top].mean(),
        "calibration error": calibration_error(wrong, scores),
    }


def baselines(ballots: Ballots) -> dict[str, np.ndarray]:
    """They take one label a vote, so a vote for several counts for the first that it names."""
    rows, majority = np.arange(len(ballots.items)), ballots.majority
    votes = pd.DataFrame({"task": ballots.item, "worker": ballots.worker, "label": ballots.label})
    votes = votes.drop_duplicates(["task", "worker"])
    texts = ballots.items["text"] + " " + ballots.items["text2"]
    words = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True).fit_transform(texts)
    predicted = np.full(ballots.counts.shape, 1e-9)
    predicted[:, np.unique(majority)] = cross_val_predict(
        LogisticRegression(C=10, max_iter=1000), words, majority, cv=FOLDS, method="predict_proba"
    )
    scores = {"vote agreement": ballots.agreement, "cleanlab": get_label_quality_scores(majority, predicted)}
    if ballots.totals.max() > 1:
        posterior = (
            DawidSkene(n_iter=100)
            .fit_predict_proba(votes)
            .reindex(index=rows, columns=range(predicted.shape[1]))
        )
        scores["Dawid-Skene"] = posterior.fillna(0).to_numpy()[rows, majority]
        wide = votes.pivot(index="task", columns="worker", values="label")
        quality = get_label_quality_multiannotator(
            wide, predicted, return_annotator_stats=False, verbose=False
        )["detailed_label_quality"].to_numpy()
        scores["CROWDLAB"] = np.where(wide.to_numpy() == majority[:, None], quality, 0).max(axis=1)
    return {name: 1 - score for name, score in scores.items()}


def with_dynamics(analysis: Analysis, wrong: np.ndarray) -> np.ndarray:
    """The most that the dynamics could add: their weights are fitted on the truth, out of fold."""
    items, measures = analysis.items, ["confidence", "variability", "correctness"]
    backing = analysis.votes.merge(items[["item", "label"]]).groupby("item")[measures].mean()
    relative = items["confidence"] / items.groupby("label")["confidence"].transform("median")
    inputs = np.column_stack(
        [
            logit(items["error_score"].clip(1e-6, 1 - 1e-6)),
            items[measures],
            backing.loc[items["item"]],
            np.log(relative),
        ]
    )
    model = make_pipeline(StandardScaler(), LogisticRegression())
    return cross_val_predict(model, inputs, wrong, cv=FOLDS, method="predict_proba")[:, 1]


def compare(title: str, table: CrowdTable, truth: pd.Series, encoder: Encoder) -> Analysis:
    analysis, ballots = analyse(table, encoder, MapSettings()), index_votes(table)
    items = analysis.items
    wrong = is_wrong(ballots, truth)
    methods = baselines(ballots) | {
        "raw confidence": 1 - items["confidence"].to_numpy(),
        "altlas, no texts": 1 - find_consensus(ballots).posterior[items.index, ballots.majority],
        "altlas": items["error_score"].to_numpy(),
        "altlas + dynamics, fitted on truth": with_dynamics(analysis, wrong),
    }
    rows = {name: measure(ballots, wrong, scores) for name, scores in methods.items()}
    mean = items["error_score"].mean()
    show(
        f"{title}: {len(wrong)} items, {wrong.mean():.1%} wrong, mean score {mean:.1%}", pd.DataFrame(rows).T
    )
    return analysis


def draw(table: CrowdTable, count: int, seed: int) -> tuple[CrowdTable, pd.Series]:
    """Some of each item's votes. The truth is the plurality of its others; ties are dropped."""
    votes = table.votes.sample(frac=1, random_state=seed)
    drawn = votes.groupby("item").cumcount() < count
    rest = index_votes(CrowdTable(table.items, votes[~drawn]))
    truth = pd.Series(np.array(rest.labels)[rest.majority], rest.items["item"])[~rest.tied]
    return CrowdTable(table.items, votes[drawn & votes["item"].isin(truth.index)]), truth


def compare_votes(analysis: Analysis, everyone: CrowdTable) -> None:
    """A stray vote has under a tenth of the rest of the crowd with it; a plausible minority, a quarter."""
    votes, full = analysis.votes, index_votes(everyone)
    own = votes.pivot_table("weight", "item", "label", aggfunc="sum", fill_value=0)
    rest = pd.DataFrame(full.counts, full.items["item"], full.labels).loc[own.index, own.columns] - own
    at = own.index.get_indexer(votes["item"]), own.columns.get_indexer(votes["label"])
    share = rest.div(rest.sum(axis=1), axis=0).to_numpy()
    stray, minority = share[at] < 0.1, (share[at] >= 0.25) & (share[at] < share.max(axis=1)[at[0]])
    methods = {
        "share of votes against": 1 - own.div(own.sum(axis=1), axis=0).to_numpy()[at],
        "raw confidence": 1 - votes["confidence"].to_numpy(),
        "altlas": votes["error_score"].to_numpy(),
    }
    rows = {
        name: {
            "AP of stray votes": average_precision(stray, scores),
            "mean, stray": scores[stray].mean(),
            "mean, plausible minority": scores[minority].mean(),
        }
        for name, scores in methods.items()
    }
    show(
        f"Single votes: {stray.mean():.1%} stray, {minority.mean():.1%} plausible minority",
        pd.DataFrame(rows).T,
    )


def redraw(everyone: CrowdTable, encoder: Encoder) -> None:
    """The three-vote set drawn afresh, to show how much its figures owe to the draw."""
    single = everyone.votes[~everyone.votes["label"].str.contains(LABEL_SEPARATOR)]
    enough = CrowdTable(everyone.items, single[single.groupby("item")["label"].transform("size") >= 12])
    rows = {}
    for seed in range(21, 26):
        table, truth = draw(enough, 3, seed)
        ballots = index_votes(table)
        features, targets = item_features(ballots, encoder), find_consensus(ballots).posterior
        evidence = text_evidence(ballots, targets, features, cue_candidates(ballots), 0)
        holds = find_consensus(ballots, evidence).posterior[ballots.items.index, ballots.majority]
        rows[seed] = measure(ballots, is_wrong(ballots, truth), 1 - holds)
    show("crowdtruth, three votes, other draws", pd.DataFrame(rows).T.agg(["mean", "min", "max"]))


def gold(folder: Path) -> pd.Series:
    return pd.read_csv(folder / "gold.csv", dtype=str).set_index("item")["label"]


def main() -> None:
    data = arguments(__doc__).parse_args().data
    warnings.simplefilter("ignore")  # The baselines warn of every worker who agrees with nobody.
    encoder, everyone = default_encoder(), crowd(data / "crowdtruth")
    for name in ("crowdtruth", "rte"):
        table = crowd(data / name, "three-votes/votes.csv")
        analysis = compare(f"{name}/three-votes", table, gold(data / name / "three-votes"), encoder)
        if name == "crowdtruth":
            compare_votes(analysis, everyone)
    redraw(everyone, encoder)
    compare("crowdtruth, one vote", *draw(everyone, 1, seed=11), encoder)
    compare("crowdtruth, five votes, multi-label included", *draw(everyone, 5, seed=12), encoder)
    compare("discogem/workers, three votes", *draw(crowd(data / "discogem/workers"), 3, seed=13), encoder)


if __name__ == "__main__":
    main()
