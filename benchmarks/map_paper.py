"""The cartography paper's tables, on DiscoGeM 1.0."""

import pandas as pd
from map_common import arguments, crowd, default_encoder, only, show
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, StratifiedKFold, cross_val_score

from altlas.cartography.ballots import index_votes
from altlas.cartography.settings import MapSettings
from altlas.cartography.wording import pair_cues
from altlas.corpus.records import CrowdTable
from altlas.review.analysis import Analysis, analyse

TEMPORAL = {1: "temporal", 2: "asynchronous", 3: "precedence"}


def figures(analysis: Analysis, label: str) -> dict[str, object]:
    stats, row = analysis.stats, {}
    for name, key in (("SG", "majority_model"), ("AE", "annotator_model")):
        model, fit = stats[key], stats[key]["regression"]
        row |= {
            f"{name} odds, low agreement": estimate(model["low_agreement_odds"], "odds_ratio"),
            f"{name} odds, rare label": estimate(model["rare_label_odds"], "odds_ratio"),
            f"{name} OLS agreement": estimate(fit["agreement"], "coefficient"),
            f"{name} OLS frequency": estimate(fit["frequency"], "coefficient"),
            f"{name} OLS R2": fit["r_squared"],
            f"{name} P(rare above frequent)": estimate(model["rare_against_frequent"], "rare_is_higher"),
        }
    for probe in stats["probes"]:
        if probe["label"] == label:
            for measure in ("accuracy", "macro_f1"):
                row[f"probe {probe['labels']} {measure}"] = (
                    f"{probe[measure]:.3f} ± {probe[f'{measure}_sd']:.2f}"
                )
            row[f"probe {probe['labels']} constant"] = probe["constant_macro_f1"]
    for group in stats["cue_groups"]:
        if group["label"] == label:
            row[f"{group['group']}: items, var, conf, agree"] = (
                "{items}, {variability:.3f}, {confidence:.3f}, {agreement:.3f}".format(**group)
            )
    for balanced in stats["balancing"]:
        if balanced["label"] == label:
            row["probe when balanced"], row["probe on a random subset"] = (
                balanced["balanced"],
                balanced["random_subset"],
            )
    common = [entry for entry in stats["labels"] if entry["items"] >= 10]
    row["easiest label of ten items or more"] = max(common, key=lambda entry: entry["confidence"])["label"]
    return row | {"alpha": estimate(stats["agreement"], "alpha")}


def estimate(statistic: dict, key: str) -> str:
    return (
        "{:.2f} [{:.2f}, {:.2f}]".format(statistic[key], *statistic["interval"]) if key in statistic else "-"
    )


def plain_probe(table: CrowdTable) -> dict[str, float]:
    """The macro-F1 for `precedence` of an unweighted probe, with folds of items and with folds of votes."""
    ballots = index_votes(table)
    texts = [list(pair_cues(*pair)) for pair in ballots.items[["text", "text2"]].itertuples(index=False)]
    counts = CountVectorizer(analyzer=list).fit_transform(texts)[ballots.item]
    target = ballots.label == ballots.labels.index(TEMPORAL[3])
    splits = {
        "folds of items": PredefinedSplit(ballots.folds(5, 0)[ballots.item]),
        "folds of votes": StratifiedKFold(5, shuffle=True, random_state=0),
    }
    model = LogisticRegression(solver="liblinear", random_state=0)
    return {
        name: round(float(cross_val_score(model, counts, target, cv=folds, scoring="f1_macro").mean()), 3)
        for name, folds in splits.items()
    }


def main() -> None:
    folder = arguments(__doc__).parse_args().data / "discogem"
    encoder, majority = default_encoder(), crowd(folder)
    tables = {
        "train, majority labels": only(majority, majority.items["item"][majority.items["split"] == "train"]),
        "distributions, raw votes": crowd(folder / "distributions"),
        "workers, raw votes with ids": crowd(folder / "workers"),
    }
    for name, table in tables.items():
        analyses = {level: analyse(table, encoder, MapSettings(level=level)) for level in TEMPORAL}
        show(name, pd.DataFrame({level: figures(analyses[level], TEMPORAL[level]) for level in TEMPORAL}))
        print("An unweighted probe:", plain_probe(table))
        cues = analyses[3].cues
        show("Cues of precedence", cues[cues["label"] == TEMPORAL[3]].drop(columns=["label", "wording"]))
        show("Balancing at level 3", pd.DataFrame(analyses[3].stats["balancing"]))
        print(analyses[3].items["split"].value_counts().to_dict())


if __name__ == "__main__":
    main()
