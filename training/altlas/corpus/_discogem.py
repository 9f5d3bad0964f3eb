"""DiscoGeM's own tables. Each gives texts, votes or splits, and those given together are joined by item."""

import logging
import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from pathlib import Path

import pandas as pd

from altlas.corpus._plain_text import sentence_extents
from altlas.corpus._source import Source
from altlas.corpus._spelling import folded, usual_spellings
from altlas.corpus._tables import Table, read_table
from altlas.corpus._text_files import check_length, warn_of, warn_of_lines
from altlas.corpus.records import LABEL_SEPARATOR, CrowdTable
from altlas.corpus.senses import Hierarchy

_MAX_OBSERVATIONS = 1000
_GAPS = ("", "na", "nan", "n/a")
_SENTENCES = [("arg1_singlesentence", "arg2_singlesentence"), ("sent1", "sent2")]
_ARGUMENTS = [("arg1", "arg2"), ("arg1_rawtext", "arg2_rawtext"), ("arg1_context_en", "arg2_context_en")]
_CARRIED = ("split", "10fold_split", "genre", "datasource", "reflabel")

_log = logging.getLogger(__name__)


class _Grain(IntEnum):
    """How much a table tells of an item's votes."""

    WINNER = 1
    SHARES = 2
    VOTES = 3


@dataclass(frozen=True)
class Layout:
    columns: tuple[str, ...]
    """Those that it is known by. The first is the item's id."""
    label: str = ""
    grain: _Grain = _Grain.WINNER
    worker: str = ""


LAYOUTS = (
    Layout(
        ("itemid_forced", "workerid_forced", "lev3_forced"), "lev3_forced", _Grain.VOTES, "workerid_forced"
    ),
    Layout(("itemid", "workerid", "lev3_conn2"), "lev3_conn2", _Grain.VOTES, "workerid"),
    Layout(("instance_id", "level3"), "level3", _Grain.VOTES, "prolific_id"),
    Layout(("itemid", "majority_softlabel", "observations"), "majority_softlabel", _Grain.SHARES),
    Layout(("itemid", "majority_softlabel_qa", "observations_qa"), "majority_softlabel_qa", _Grain.SHARES),
    Layout(("itemid", "semclass"), "semclass"),
    Layout(("itemid", "arg1_context_en", "arg2_context_en"), "wawa_forced"),
    Layout(("itemid", "split", "10fold_split")),
)
_FREE_HALF = Layout(("itemid_free", "workerid_free"), "lev3_free_step2", _Grain.VOTES, "workerid_free")

_Vote = tuple[str, tuple[str, ...]]
"""A worker and the senses that they chose."""


def read_discogem(name: str, files: Mapping[Path, Layout], named: Mapping[str, str]) -> Source:
    """`named` gives the role of a column that the user chose, by its name."""
    items: dict[str, dict[str, str]] = {}
    votes: dict[str, list[_Vote]] = {}
    for path, layout in sorted(files.items(), key=lambda file: -file[1].grain):
        table = read_table(path, layout.columns)
        chosen = {role: column for column, role in named.items() if column in table.columns}
        if layout.columns[0] == "itemid_forced" and "_free" in chosen.get("label", ""):
            table, layout = read_table(path, _FREE_HALF.columns), _FREE_HALF
        rows = _rows(table, layout, chosen)
        _add_items(table, rows, chosen, items)
        given = _votes(table, rows, layout, chosen)
        if doubled := len(given.keys() & votes.keys()):
            _log.warning("%s: left out the labels of %d items that have votes in another file", path, doubled)
        votes = given | votes

    frame = pd.DataFrame([{"item": item, "text": "", "text2": ""} | row for item, row in items.items()])
    frame = (
        frame.reindex(columns=list(dict.fromkeys(["item", "text", "text2", *frame]))).fillna("").astype(str)
    )
    textless = frame["item"][(frame["text"] == "") | (frame["text2"] == "")].tolist()
    warn_of(name, "items without a text, which DiscoGeM keeps in another table", textless)
    usual = usual_spellings((sense for own in votes.values() for _, senses in own for sense in senses), name)
    listed = [
        (item, worker, LABEL_SEPARATOR.join(dict.fromkeys(usual[sense] for sense in senses)))
        for item in items
        for worker, senses in votes.get(item, ())
    ]
    crowd = CrowdTable(frame, pd.DataFrame(listed, columns=["item", "worker", "label"], dtype=str))
    return Source(name, frame, crowd if listed else None)


def _cells(table: Table, column: str) -> list[str]:
    """R wrote these tables, so `NA` is a gap, and a quote has a backslash."""
    return [
        "" if len(cell) < 4 and cell.lower() in _GAPS else cell.replace('\\"', '"')
        for cell in (cell.lstrip("\ufeff").strip() for cell in table.stripped(column))
    ]


def _rows(table: Table, layout: Layout, chosen: Mapping[str, str]) -> dict[int, str]:
    """Each row's item."""
    column = chosen.get("item", layout.columns[0])
    ids, labels = _cells(table, column), _cells(table, chosen.get("label", layout.label))
    two_halves = {"itemid_forced", "itemid_free"} <= table.columns.keys()
    for row, item in enumerate(ids):
        if not item and (labels[row] or not two_halves):
            raise table.error(row, f"`{column}` is empty. Give the row an id, or remove it.")
    if empty := ids.count(""):
        _log.warning(
            "%s: left out %d rows that have only the other half, not `%s`", table.path, empty, column
        )
    return {row: item for row, item in enumerate(ids) if item}


def _add_items(
    table: Table, rows: Mapping[int, str], chosen: Mapping[str, str], items: dict[str, dict[str, str]]
) -> None:
    def first_of(pairs: Sequence[tuple[str, str]]) -> list[list[str]]:
        names = next((pair for pair in pairs if pair[0] in table.columns), ("", ""))
        return [_cells(table, name) for name in names]

    arguments, sentences = first_of(_ARGUMENTS), first_of(_SENTENCES)
    for side, role in enumerate(("text", "text2")):
        if role in chosen:
            arguments[side] = sentences[side] = _cells(table, chosen[role])
    carried = {name: _cells(table, name) for name in _CARRIED if name in table.columns}
    recut = []
    for row, item in rows.items():
        fields = items.setdefault(item, {})
        if "text" not in fields and (arguments[0][row] or sentences[0][row]):
            first, second = (arguments[side][row] or sentences[side][row] for side in (0, 1))
            check_length(max(first, second, key=len), table.path, table.lines[row])
            text, text2 = sentences[0][row], sentences[1][row]
            fits = bool(text) and first.endswith(text), bool(text2) and second.startswith(text2)
            if (text and not fits[0]) or (text2 and not fits[1]):
                recut.append(table.lines[row])
            start = len(first) - len(text) if fits[0] else (sentence_extents(first) or [(0, 0)])[-1][0]
            end = len(text2) if fits[1] else (sentence_extents(second) or [(0, 0)])[0][1]
            fields |= {"text": first[start:], "text2": second[:end]}
            fields |= {"context_before": first[:start].strip(), "context_after": second[end:].strip()}
        fields |= {name: cells[row] for name, cells in carried.items() if cells[row] and name not in fields}
    warn_of_lines(table.path, "cut sentences anew that do not match their argument", recut)


def _votes(
    table: Table, rows: Mapping[int, str], layout: Layout, chosen: Mapping[str, str]
) -> dict[str, list[_Vote]]:
    column = chosen.get("label", layout.label)
    if column not in table.columns:
        return {}
    labels, workers = _cells(table, column), _cells(table, chosen.get("worker", layout.worker))
    observations = _cells(table, "observations_qa" if column.endswith("_qa") else "observations")
    votes: dict[str, list[_Vote]] = defaultdict(list)
    blank, repeated, rounded = [], [], []
    for row, item in rows.items():
        # In the question-answer task, no answer means no relation.
        label = labels[row] or ("norel" if layout.columns[0] == "instance_id" else "")
        own: list[_Vote] = []
        if label and "softlabel" in column:
            counts = _counts(table, row, label, observations[row])
            if any(abs(count - round(count)) > 0.2 for count in counts.values()):
                rounded.append(table.lines[row])
            own = [("", (sense,)) for sense, count in _whole(counts).items() for _ in range(count)]
        elif ":" in label:
            raise table.error(row, f"`{column}` holds weights, which are not votes. Name a column of labels.")
        elif senses := tuple(filter(None, map(_sense, re.split("[;,]", label)))):
            own = [(workers[row], senses)]
        if not own:
            blank.append(table.lines[row])
        elif layout.grain == _Grain.VOTES or item not in votes:
            votes[item] += own
        elif votes[item] == own:
            repeated.append(table.lines[row])
        else:
            raise table.error(row, f"the item {item!r} is on an earlier line too, with other labels.")
    warn_of_lines(table.path, f"rows without a label in `{column}` give no vote", blank)
    warn_of_lines(table.path, "left out repeats of an item", repeated)
    warn_of_lines(table.path, "rounded shares to whole votes", rounded)
    return dict(votes)


@lru_cache(1024)
def _sense(cell: str) -> str:
    """`RESULT`, `Expansion.Conjunction` and `['result']` become the names that the wide tables use."""
    name = cell.strip().strip("[]{}'\" ")
    path = Hierarchy.pdtb().path(name)
    return path[-1] if path else folded(name)


def _counts(table: Table, row: int, shares: str, observations: str) -> dict[str, float]:
    total = _number(observations)
    if not (1 <= total <= _MAX_OBSERVATIONS and total.is_integer()):
        raise table.error(
            row, f"`observations` is {observations[:40]!r}, and must count 1 to {_MAX_OBSERVATIONS:,} votes."
        )
    counts: dict[str, float] = defaultdict(float)
    for part in filter(str.strip, shares.split(";")):
        sense, _, share = part.rpartition(":")
        if not (_sense(sense) and 0 <= _number(share) <= 1):
            raise table.error(row, f"{part.strip()[:40]!r} is not a sense with its share, as in result:0.5.")
        counts[_sense(sense)] += _number(share) * total
    if abs(sum(counts.values()) / total - 1) > 0.05:
        raise table.error(row, f"the shares add up to {sum(counts.values()) / total:.2f}, and not to 1.")
    return counts


def _whole(counts: Mapping[str, float]) -> dict[str, int]:
    """Rounds by the largest remainders, which keeps the total."""
    whole = {sense: int(count) for sense, count in counts.items()}
    spare = round(sum(counts.values())) - sum(whole.values())
    for sense in sorted(counts, key=lambda sense: whole[sense] - counts[sense])[:spare]:
        whole[sense] += 1
    return whole


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return math.nan
