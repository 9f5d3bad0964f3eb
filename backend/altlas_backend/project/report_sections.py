"""The parts of the report that only a Label Studio project has."""

import pandas as pd

from altlas.report.section import Section
from altlas.review.anchoring import Exposure, anchoring
from altlas_backend.curation.yields import queue_yields
from altlas_backend.project.dataset import Dataset
from altlas_backend.project.handle import Project


def report_sections(project: Project, dataset: Dataset) -> list[Section]:
    control = project.control_tasks(dataset.snapshot)
    sections = [_yields(project), _control(dataset, control)]
    if project.config.spans:
        sections.append(_anchoring(dataset, control))
    if problems := dataset.snapshot.problems:
        text = f"{len(problems):,} tasks or annotations need attention. The rest of the data is not affected."
        sections.append(Section("Left out or flagged", text, pd.DataFrame({"problem": problems[:200]})))
    return sections


def _yields(project: Project) -> Section:
    yields, errors_left = queue_yields(project.store)
    text = (
        "Yield is the share of reviewed items that were corrected. A queue whose yield has fallen can rest."
    )
    if errors_left is not None:
        text += f" By the error scores, about {errors_left:.0f} unreviewed labels would be corrected."
    rows = [(name, q.reviewed, q.corrected, q.share) for name, q in yields.items()]
    columns = ["queue", "reviewed", "corrected", "yield"]
    return Section("Review so far", text, pd.DataFrame(rows, columns=columns).astype({"yield": float}))


def _control(dataset: Dataset, control: set[int]) -> Section:
    items = [item for item in dataset.items.values() if item.decided_by != "excluded"]
    groups = {"blind control": [item for item in items if item.place.task in control], "all items": items}
    if not groups["blind control"]:
        return Section("Blind control", "No item of the blind control has votes yet.", None)
    columns = {}
    for name, group in groups.items():
        counts = pd.DataFrame([item.counts for item in group]).fillna(0)
        shares = counts.div(counts.sum(axis=1), axis=0)
        agreement = shares[counts.sum(axis=1) > 1.5].max(axis=1).mean()
        frequencies = shares.mean().sort_values(ascending=False).add_prefix("share of ")
        columns[f"{name} ({len(group):,})"] = pd.concat(
            [pd.Series({"mean agreement": agreement}), frequencies]
        )
    table = pd.DataFrame(columns)
    table.iloc[1:] = table.iloc[1:].fillna(0)
    text = (
        "The control is a random sample, served without pre-labels and regardless of the order. "
        "Its agreement and "
        "label frequencies are the unbiased ones: "
        "the order picks hard items, and pre-labels pull workers together."
    )
    return Section("Blind control", text, table.rename_axis("measure").reset_index())


def _anchoring(dataset: Dataset, control: set[int]) -> Section:
    exposures = [
        Exposure(str(task.id), answer.spans, offered, task.id not in control, answer.seconds)
        for task in dataset.snapshot.tasks.values()
        for answer in task.answers
        if (offered := answer.withheld if task.id in control else answer.shown) is not None
    ]
    table, finding = anchoring(exposures)
    return Section("Pre-labels and anchoring", finding, table)
