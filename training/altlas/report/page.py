"""The report as one page that needs no network."""

from collections.abc import Callable, Sequence
from numbers import Integral, Real
from pathlib import Path

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from altlas.cartography.ballots import are_spans
from altlas.report import tables
from altlas.report.change import change_sections
from altlas.report.figures import figure_data
from altlas.report.findings import findings
from altlas.report.section import Section
from altlas.review.analysis import Analysis

_EXCERPT = 280
_SHOWN_ENTRIES = 100


def render_page(
    analysis: Analysis,
    task_url: Callable[[str], str] | None,
    previous: Path | None,
    sections: Sequence[Section],
) -> str:
    environment = Environment(
        loader=PackageLoader("altlas.report", "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["cell"] = _cell
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    ids = analysis.items["item"]
    excerpts = _excerpts(analysis.texts)
    urls = [_web_address(task_url(item)) if task_url else "" for item in ids]
    row = {item: at for at, item in enumerate(ids)}
    return environment.get_template("report.html").render(
        stats=analysis.stats,
        findings=findings(analysis),
        queues={
            name: {
                "length": len(queue),
                "entries": [
                    (entry, excerpts[row[entry.item]], urls[row[entry.item]])
                    for entry in queue.head(_SHOWN_ENTRIES).itertuples()
                ],
            }
            for name, queue in analysis.queues.items()
        },
        confidence_sections=tables.confidence_sections(analysis.stats),
        cue_sections=tables.cue_sections(analysis),
        worker_sections=tables.worker_sections(analysis),
        change_sections=change_sections(analysis, previous),
        sections=sections,
        data=figure_data(analysis, excerpts, urls),
        plotly=get_plotlyjs(),
    )


def _excerpts(texts: pd.DataFrame) -> list[list[str]]:
    """Each item's text before the span, the span, the text after it, and the second text."""
    if are_spans(texts):
        return [
            [_tail(text[:start], _EXCERPT // 2), _head(text[start:end]), _head(text[end:], _EXCERPT // 2), ""]
            for text, start, end in texts[["text", "start", "end"]].itertuples(index=False)
        ]
    # What matters in a pair is where the two texts meet.
    return [
        [_tail(text), "", "", _head(text2)] if text2 else [_head(text, 2 * _EXCERPT), "", "", ""]
        for text, text2 in texts[["text", "text2"]].itertuples(index=False)
    ]


def _head(text: str, length: int = _EXCERPT) -> str:
    return text if len(text) <= length else f"{text[:length]}…"


def _tail(text: str, length: int = _EXCERPT) -> str:
    return text if len(text) <= length else f"…{text[-length:]}"


def _web_address(url: str) -> str:
    """A link must not be able to run a script."""
    return url if url.lower().startswith(("http://", "https://", "/")) else ""


def _cell(value: object) -> str:
    if pd.isna(value) is True:
        return "–"
    if isinstance(value, bool):
        return "yes" if value else ""
    if isinstance(value, Integral):
        return f"{value:,}"
    return f"{value:,.2f}" if isinstance(value, Real) else str(value)
