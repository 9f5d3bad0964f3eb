"""What changed since an earlier output folder."""

import json
from pathlib import Path

import pandas as pd

from altlas.corpus._tables import read_table
from altlas.errors import InputError
from altlas.report.section import Section
from altlas.review.analysis import Analysis
from altlas.review.summary import FORMAT_VERSION

_TITLE = "Change since the last batch"
_SHOWN = 50


def change_sections(analysis: Analysis, previous: Path | None) -> list[Section]:
    if previous is None or not (previous / "stats.json").exists():
        return [Section(_TITLE, "There is no earlier map to compare with.")]
    try:
        return _compare(analysis, previous)
    except (InputError, ValueError, KeyError, TypeError) as error:
        # Damage to an old folder is no reason to lose the new map.
        return [Section(_TITLE, f"The earlier map could not be read: {error}")]


def _compare(analysis: Analysis, previous: Path) -> list[Section]:
    stats = json.loads((previous / "stats.json").read_text(encoding="utf-8"))
    if stats["format_version"] > FORMAT_VERSION:
        raise InputError("a newer altlas wrote it. Upgrade to compare with it.")
    if stats["settings"]["level"] != analysis.stats["settings"]["level"]:
        return [Section(_TITLE, "The earlier map is at another sense level, so the two cannot be compared.")]
    before = pd.DataFrame(read_table(previous / "items.csv", required=("item", "label")).columns)
    for name in ("agreement", "confidence", "error_score"):
        before[name] = pd.to_numeric(before[name], errors="coerce")

    measures = pd.DataFrame(
        {
            when: pd.Series(
                {
                    "items": figures["items"],
                    "votes": figures["votes"],
                    "workers": figures["workers"],
                    "Krippendorff's alpha": figures["agreement"].get("alpha"),
                    "mean agreement": items["agreement"].mean(),
                    "mean confidence": items["confidence"].mean(),
                    "labels likely to change": int((items["error_score"] > 0.5).sum()),
                },
                dtype=object,
            )
            for when, figures, items in (("before", stats, before), ("now", analysis.stats, analysis.items))
        }
    )
    both = analysis.items.merge(before, on="item", suffixes=("", "_before"))
    changed = both[both["label"] != both["label_before"]]
    text = (
        f"New items: {len(analysis.items) - len(both):,}. Items gone: {len(before) - len(both):,}. "
        f"Changed majority labels: {len(changed):,}."
    )
    sections = [Section(_TITLE, text, measures.rename_axis("measure").reset_index())]
    if len(changed):
        table = changed[["item", "label_before", "label", "votes", "agreement"]].head(_SHOWN)
        sections.append(Section("Changed labels", f"{len(table)} of {len(changed):,}.", table))
    return sections
