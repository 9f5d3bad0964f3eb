"""The files of `altlas map`."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path

from altlas.corpus.csv_output import write_csv
from altlas.report.page import render_page
from altlas.report.section import Section
from altlas.review.analysis import Analysis

__all__ = ["write_analysis"]


def write_analysis(
    analysis: Analysis,
    out: Path,
    *,
    task_url: Callable[[str], str] | None = None,
    previous: Path | None = None,
    sections: Sequence[Section] = (),
) -> None:
    """Writes the tables, the queues, `stats.json` and `report.html` into `out`.

    `task_url` gives an item's address in Label Studio. `previous` is an earlier output folder, or `out`
    itself, to show the change from.
    """
    page = render_page(analysis, task_url, previous, sections)
    tables = {
        "items": analysis.items,
        "votes": analysis.votes,
        "workers": analysis.workers,
        "cues": analysis.cues,
    }
    for name, table in (
        tables | {f"queues/{name}": queue for name, queue in analysis.queues.items()}
    ).items():
        write_csv(table, out / f"{name}.csv")
    stats = json.dumps(analysis.stats, indent=1, allow_nan=False)
    (out / "stats.json").write_text(stats + "\n", encoding="utf-8")
    (out / "report.html").write_text(page, encoding="utf-8", errors="replace")
