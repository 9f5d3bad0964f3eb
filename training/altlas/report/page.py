"""The report as one page."""

from collections.abc import Callable, Sequence
from pathlib import Path

from altlas.report.section import Section
from altlas.review.analysis import Analysis


def render_page(
    analysis: Analysis,
    task_url: Callable[[str], str] | None,
    previous: Path | None,
    sections: Sequence[Section],
) -> str:
    tables = "".join(queue.to_html(index=False) for queue in analysis.queues.values())
    return f'<!doctype html><meta charset="utf-8"><title>Review queues</title>{tables}'
