"""Several tables of items and votes as one source."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import pandas as pd

from altlas.corpus._formats import File
from altlas.corpus._source import Marking, Source
from altlas.corpus._spelling import usual_spellings
from altlas.corpus._tables import Table, read_table, with_roles
from altlas.corpus._text_files import warn_of
from altlas.corpus.crowd_files import _items_of, _votes_of
from altlas.corpus.records import LABEL_SEPARATOR, NO_SPAN, SPAN_COLUMNS, CrowdTable, Span
from altlas.errors import InputError

_OF_A_VOTE = ("worker", "label", "seconds")


def read_tables(name: str, files: Sequence[File], named: Mapping[str, str], texts: Source | None) -> Source:
    """`texts` are the items that other files gave."""
    frames = [texts.items] if texts else []
    roles = [set(with_roles(list(file.columns), named)) for file in files]
    with_texts = [file for file, own in zip(files, roles, strict=True) if "text" in own]
    if len(files) == 2 and len(with_texts) != 1 and not texts and ("label" in roles[1] or not with_texts):
        with_texts = [files[0]]  # ITEMS VOTES, whatever other columns they have.
    elif len(files) == 1 and not texts and "label" not in roles[0]:
        with_texts = [files[0]]
    votes = [read_table(file.path, ("item", "label"), named) for file in files if file not in with_texts]
    gold = [str(table.path) for table in votes if table.path.stem.lower() == "gold"]
    warn_of(name, "took ground truth as votes; leave the file out unless that is meant", gold)
    if not with_texts and not texts:
        raise InputError(
            f"{name}: no table has a column `text`. Give the items too, or name it with --column text=NAME."
        )
    own_votes = not votes
    for file in with_texts:
        table = read_table(file.path, ("item", "text"), named)
        if own_votes and _is_a_row_per_vote(table, named):
            table, own = _split(table)
            votes.append(own)
        frames.append(_items_of(table))
    items = _joined_items(name, frames)
    if not votes:
        return _texts_of_spans(name, items, None) if set(items) >= SPAN_COLUMNS else Source(name, items)
    crowd = CrowdTable(items, _joined_votes(name, [_votes_of(table, items, "the items") for table in votes]))
    return _texts_of_spans(name, items, crowd) if set(items) >= SPAN_COLUMNS else Source(name, items, crowd)


def _is_a_row_per_vote(table: Table, named: Mapping[str, str]) -> bool:
    """If not, a `label` may be an earlier result, and is carried along like any other column."""
    ids = table.stripped("item")
    return "label" in table.columns and (
        "worker" in table.columns or "label" in named.values() or len(set(ids)) < len(ids)
    )


def _split(table: Table) -> tuple[Table, Table]:
    """Items and votes. A column describes the item if it never varies within one."""
    ids = table.stripped("item")
    firsts = {item: row for row, item in reversed(list(enumerate(ids)))}
    of_items = {"item", "text", "text2"} | {
        name
        for name, cells in table.columns.items()
        if name not in _OF_A_VOTE
        and all(cell == cells[firsts[i]] for i, cell in zip(ids, cells, strict=True))
    }
    # Rows whose texts differ from their item's first stay in, for the items' reader to refuse.
    texts = zip(ids, table.cells("text"), table.cells("text2"), strict=True)
    rows = sorted({key: row for row, key in reversed(list(enumerate(texts)))}.values())
    items = {name: [cells[row] for row in rows] for name, cells in table.columns.items() if name in of_items}
    votes = {name: cells for name, cells in table.columns.items() if name == "item" or name not in of_items}
    return Table(table.path, items, [table.lines[row] for row in rows]), Table(table.path, votes, table.lines)


def _stacked(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    frame = pd.concat(frames, ignore_index=True)
    return frame.fillna({name: "" for name in frame if not pd.api.types.is_numeric_dtype(frame[name])})


def _joined_items(name: str, frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    if len({set(frame) >= SPAN_COLUMNS for frame in frames}) > 1:
        raise InputError(f"{name}: some items are spans and others are whole texts. Read them apart.")
    items = _stacked(frames).drop_duplicates(["item", "text", "text2"], ignore_index=True)
    if clashing := items["item"][items["item"].duplicated()].tolist():
        raise InputError(
            f"{name}: the item {clashing[0]!r} has another text in each of two files. Rename one."
        )
    return items


def _joined_votes(name: str, frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    if len(frames) == 1:
        return frames[0]
    votes = _stacked(frames)
    parts = [vote.split(LABEL_SEPARATOR) for vote in votes["label"]]
    usual = usual_spellings((label for labels in parts for label in labels), name)
    return votes.assign(label=[LABEL_SEPARATOR.join(usual[label] for label in labels) for labels in parts])


def _texts_of_spans(name: str, items: pd.DataFrame, crowd: CrowdTable | None) -> Source:
    """Items that are spans, as their texts and what each worker drew there."""
    texts = items[["task", "text", "text2", *({"doc"} & set(items))]].drop_duplicates(["task", "text"])
    if clashing := texts["task"][texts["task"].duplicated()].tolist():
        raise InputError(f"{name}: the task {clashing[0]!r} has two different texts. Rename one.")
    places = {row["item"]: row for row in items[["item", "text", *SPAN_COLUMNS]].to_dict("records")}
    drawn: dict[str, dict[tuple[str, int], set[Span]]] = defaultdict(lambda: defaultdict(set))
    seen: Counter[tuple[str, str]] = Counter()
    for vote in crowd.votes.to_dict("records") if crowd else ():
        item, worker = places[vote["item"]], vote["worker"]
        seen[item["item"], worker] += 1  # Unknown workers share a name.
        spans = drawn[item["task"]][worker, seen[item["item"], worker]]
        start, end = vote.get("start"), vote.get("end")
        if not (isinstance(start, int) and isinstance(end, int) and start < end <= len(item["text"])):
            start, end = item["start"], item["end"]
        spans |= {
            Span(start, end, sense) for sense in vote["label"].split(LABEL_SEPARATOR) if sense != NO_SPAN
        }
    markings = {
        task: [
            Marking(worker, tuple(sorted(spans, key=lambda span: (span.start, span.end, span.sense))))
            for (worker, _), spans in answers.items()
        ]
        for task, answers in drawn.items()
    }
    return Source(name, texts.rename(columns={"task": "item"}).reset_index(drop=True), crowd, markings)
