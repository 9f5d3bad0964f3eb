"""The statistics as tables for people."""

from typing import Any

import pandas as pd

from altlas.report.section import Section
from altlas.review.analysis import Analysis

MODELS = {"majority_model": "Majority model", "annotator_model": "Annotator model"}
_MAX_ROWS = 500


def confidence_sections(stats: dict[str, Any]) -> list[Section]:
    settings = stats["settings"]
    rows: dict[str, dict[str, str]] = {}
    for key, name in MODELS.items():
        model = stats[key]
        fit, test = model["regression"], model["rare_against_frequent"]
        rows[name] = {
            "Odds ratio, low agreement": _estimate(model["low_agreement_odds"], "odds_ratio"),
            "Odds ratio, rare label": _estimate(model["rare_label_odds"], "odds_ratio"),
            "OLS coefficient, agreement": _estimate(fit.get("agreement", fit), "coefficient"),
            "OLS coefficient, label frequency": _estimate(fit.get("frequency", fit), "coefficient"),
            "OLS R²": _estimate(fit, "r_squared"),
            "Mann-Whitney, P(rare above frequent)": _estimate(test, "rare_is_higher"),
        }
    text = (
        "Odds ratios compare the bottom quartile of confidence with the rest; brackets hold 95% intervals. "
        f"Agreement is low at or below {settings['low_agreement']:g}. A label is rare below a share of "
        f"{settings['rare_share']:g}, or with one example."
    )
    labels = pd.DataFrame(stats["labels"]).drop(columns="rare_among_votes")
    labels["votes"] = labels["votes"].round().astype(int)
    return [
        Section("Statistics", text, pd.DataFrame(rows).rename_axis("statistic").reset_index()),
        Section("Labels", "Items by majority label, and their mean confidence.", labels),
    ]


def cue_sections(analysis: Analysis) -> list[Section]:
    stats = analysis.stats
    if not stats["probes"]:
        return []
    probes = pd.DataFrame(
        {
            "label": probe["label"],
            "trained on": f"{probe['labels']} labels",
            "accuracy": f"{probe['accuracy']:.2f} ± {probe['accuracy_sd']:.2f}",
            "macro-F1": f"{probe['macro_f1']:.2f} ± {probe['macro_f1_sd']:.2f}",
            "macro-F1 of a constant answer": probe["constant_macro_f1"],
        }
        for probe in stats["probes"]
    )
    features = pd.DataFrame(
        {"label": probe["label"], "trained on": f"{probe['labels']} labels"}
        | {
            f"fold {fold}": "\n".join(f"{weight:+.2f} {ngram}" for ngram, weight in top)
            for fold, top in enumerate(probe["top_features"], start=1)
        }
        for probe in stats["probes"]
    )
    sections = [
        Section("The lexical probe", "One label against the rest: mean and deviation of five folds.", probes),
        Section("Top features by fold", "The probe's largest positive weights.", features),
    ]
    if analysis.cues.empty:
        return sections
    cues = analysis.cues.drop(columns="wording").head(_MAX_ROWS)
    return [
        Section(
            "Cues found",
            "`share` is the part of the items with the cue that have the label. `cues.csv` has every row.",
            cues.assign(p_value=cues["p_value"].map(_p_value)).rename(columns={"npmi": "nPMI"}),
        ),
        Section(
            "Cue-rich, cue-light and other items",
            "A label's items with one of its cues, those without, and the items of all other labels.",
            pd.DataFrame(stats["cue_groups"]),
        ),
        *sections,
        Section(
            "Balancing",
            "The probe's macro-F1 on all items, on the cue-balanced subset, and on a random subset with as "
            "many items of each label. `items.csv` has each item's `weight` and `split`.",
            pd.DataFrame(stats["balancing"]),
        ),
    ]


def worker_sections(analysis: Analysis) -> list[Section]:
    stats, workers = analysis.stats, analysis.workers
    agreement = {"Krippendorff's alpha": _estimate(stats["agreement"], "alpha")}
    if spans := stats.get("span_agreement"):
        agreement |= {f"Pairwise {kind} F1": _estimate(spans, f"{kind}_f1") for kind in ("exact", "partial")}
    sections = [Section("Agreement", "", pd.DataFrame(agreement.items(), columns=["measure", "value"]))]
    if workers.empty:
        return sections
    shown = workers.nlargest(_MAX_ROWS, "votes").sort_values("reliability")
    shown = shown.drop(columns=["reliability_low", "reliability_high", "cue_votes"]).dropna(axis=1, how="all")
    if not workers["gold_votes"].any():
        shown = shown.drop(columns="gold_votes")
    text = (
        "Reliability is the share of a worker's votes that look careful. Bias is how much more often they "
        "choose a label than others do on the same items. Cue following is how often they choose a cue's "
        "label. `workers.csv` has every worker and column."
    )
    return [Section("Each worker", text, shown), *sections]


def _estimate(statistic: dict[str, Any], key: str) -> str:
    if "not_computed" in statistic:
        return f"Not computed: {statistic['not_computed']}"
    text = f"{statistic[key]:.2f}"
    if interval := statistic.get("interval"):
        text += f" [{interval[0]:.2f}, {interval[1]:.2f}]"
    if (p_value := statistic.get("p_value")) is not None:
        text += f", p {'' if p_value < 0.001 else '= '}{_p_value(p_value)}"
    return text


def _p_value(p_value: float) -> str:
    return "< 0.001" if p_value < 0.001 else f"{p_value:.3f}"
