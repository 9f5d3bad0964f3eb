"""Which control and which data fields an export is about. Its labelling config is not in the file."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from altlas.corpus._export_tasks import Annotation, Region, Task
from altlas.corpus._spelling import name_key
from altlas.corpus._tables import column_name
from altlas.corpus._text_files import warn_of
from altlas.errors import InputError

_PAIRS = [
    *((f"{stem}1", f"{stem}2") for stem in ("text", "sentence", "sent", "s", "arg", "argument")),
    *((f"{stem}a", f"{stem}b") for stem in ("text", "sentence")),
    ("premise", "hypothesis"),
    ("first", "second"),
    ("left", "right"),
]
_ASIDE = re.compile("context|before|after|instruction", re.IGNORECASE)

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Control:
    names: frozenset[str]
    """Several, if it was renamed while the project ran."""
    target: str
    spans: bool

    def regions(self, annotation: Annotation) -> list[Region]:
        return [] if annotation.skipped else [one for one in annotation.regions if one.control in self.names]


def main_control(name: str, tasks: Sequence[Task], named: Mapping[str, str]) -> Control | None:
    """The control that holds the answers: spans before choices, and then the most labels."""
    examples: dict[str, Region] = {}
    labels: dict[str, set[str]] = defaultdict(set)
    used_together = set()
    for annotation in (one for task in tasks for one in task.annotations if not one.skipped):
        used_together.add(frozenset(region.control for region in annotation.regions))
        for region in annotation.regions:
            examples.setdefault(region.control, region)
            labels[region.control].update(region.labels)
    wanted = _named_field(name, "label", list(examples), named)
    if not examples:
        return None
    main = wanted or min(examples, key=lambda c: (examples[c].kind != "labels", -len(labels[c]), c))
    beside = set().union(*(controls for controls in used_together if main in controls))
    renamed = [
        other
        for other, example in examples.items()
        if not wanted
        and other not in beside
        and example.kind == examples[main].kind
        and labels[other] & labels[main]
    ]
    warn_of(name, f"took controls as `{main}` renamed, since they share labels and no annotation", renamed)
    if not wanted and (others := [other for other in examples if other != main and other not in renamed]):
        _log.warning(
            "%s: read the answers to `%s`, and not those to %s. --column label=NAME picks another.",
            name,
            main,
            _listed(others),
        )
    return Control(frozenset([main, *renamed]), examples[main].target, examples[main].kind == "labels")


def id_field(name: str, tasks: Sequence[Task], named: Mapping[str, str]) -> str:
    """The data field that names each task, if there is one. `altlas load` writes `item`."""
    wanted = _named_field(name, "item", _keys(tasks), named)
    seen = set()
    for task in tasks:
        item = task.data.get(wanted or "item", "").strip()
        if not item or item in seen:
            if wanted:
                raise task.error(f"its `{wanted}` is empty or not unique, so it cannot be the item's id.")
            return ""
        seen.add(item)
    return wanted or "item"


def text_fields(
    name: str, tasks: Sequence[Task], control: Control | None, named: Mapping[str, str]
) -> tuple[str, str]:
    """The fields of the text and of the second text, which may be none."""
    keys = _keys(tasks)
    first, second = (_named_field(name, role, keys, named) for role in ("text", "text2"))
    spans = control is not None and control.spans
    by_key = {name_key(key): key for key in reversed(keys)}
    if not first:
        fitting = _quoted_fields(tasks, control) if control and spans else []
        pairs = [] if spans else [pair for pair in _PAIRS if by_key.keys() >= set(pair)]
        target = name_key(control.target) if control else ""
        usual = [by_key[key] for key in ((target, "text") if spans else ("text",)) if key in by_key]
        if fitting:
            first = next((key for key in usual if key in fitting), fitting[0])
        elif pairs and not (usual and "text2" in by_key):
            first, second = by_key[pairs[0][0]], second or by_key[pairs[0][1]]
        else:
            first = usual[0] if usual else _only_prose(name, tasks, [key for key in keys if key != second])
    if not spans and not second and by_key.get("text2", first) != first:
        second = by_key["text2"]
    if (first, second) not in (("text", ""), ("text", "text2")):
        _log.info(
            "%s: took the text from %s", name, " and ".join(f"`{key}`" for key in (first, second) if key)
        )
    return first, "" if spans else second


def _keys(tasks: Sequence[Task]) -> list[str]:
    return list(dict.fromkeys(key for task in tasks for key in task.data))


def _listed(names: Sequence[str]) -> str:
    return ", ".join(f"`{name[:40]}`" for name in names[:20]) or "none"


def _named_field(name: str, role: str, present: Sequence[str], named: Mapping[str, str]) -> str:
    wanted = [column for column, given in named.items() if given == role]
    found = next((key for key in present if column_name(key) in wanted), "")
    if wanted and not found:
        raise InputError(f"{name} has no `{wanted[0]}` to be the {role} (found: {_listed(present)}).")
    return found


def _quoted_fields(tasks: Sequence[Task], control: Control) -> list[str]:
    """The fields in which most spans mark the words that they quote."""
    quoting = (
        (task, region)
        for task in tasks
        for annotation in task.annotations
        for region in control.regions(annotation)
        if region.quote
    )
    hits = Counter(
        key for task, region in islice(quoting, 1000) for key, text in task.data.items() if region.marks(text)
    )
    most = max(hits.values(), default=0)
    return [key for key, count in hits.items() if count == most]


def _only_prose(name: str, tasks: Sequence[Task], keys: Sequence[str]) -> str:
    spaced = Counter(key for task in tasks for key, value in task.data.items() if " " in value.strip())
    prose = [key for key in keys if 2 * spaced[key] > len(tasks) and not _ASIDE.search(key)] or keys
    if len(prose) != 1:
        raise InputError(
            f"{name}: cannot tell which field holds the text (found: {_listed(prose)}). "
            "Name it with --column text=NAME, and a second text with --column text2=NAME."
        )
    return prose[0]
