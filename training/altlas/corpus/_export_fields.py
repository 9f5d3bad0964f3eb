"""Which control and which data fields an export is about. Its labelling config is not in the file."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from altlas.corpus._export_tasks import Region, Task, whole_characters
from altlas.corpus._json_lines import as_text
from altlas.corpus._spelling import name_key
from altlas.corpus._tables import column_name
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


def region_labels(region: Region) -> list[str]:
    chosen = region.value.get(region.kind) or []
    paths = [
        one if isinstance(one, list) else [one] for one in (chosen if isinstance(chosen, list) else [chosen])
    ]
    labels = (".".join(as_text(name) for name in path if not isinstance(name, list | dict)) for path in paths)
    return [whole_characters(label.strip()) for label in labels if label.strip()]


def squeezed(text: str) -> str:
    """For comparing a span's quote with its text: the editor writes a line break as a backslash and n."""
    return "".join(whole_characters(text).replace("\\n", "").replace("\\r", "").split())


def main_control(name: str, tasks: Sequence[Task], named: Mapping[str, str]) -> Region | None:
    """A region of the control that holds the answers: spans before choices, and then the most labels."""
    examples: dict[str, Region] = {}
    labels: dict[str, set[str]] = defaultdict(set)
    for task in tasks:
        for annotation in task.annotations:
            for region in () if annotation.skipped else annotation.regions:
                examples.setdefault(region.control, region)
                labels[region.control].update(region_labels(region))
    if wanted := _named_field(name, "label", list(examples), named):
        return examples[wanted]
    ranked = sorted(examples, key=lambda c: (examples[c].kind != "labels", -len(labels[c]), c))
    if len(ranked) > 1:
        _log.warning(
            "%s: read the answers to `%s`, and not those to %s. --column label=NAME picks another.",
            name,
            ranked[0],
            _listed(ranked[1:]),
        )
    return examples[ranked[0]] if ranked else None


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
    name: str, tasks: Sequence[Task], control: Region | None, named: Mapping[str, str]
) -> tuple[str, str]:
    """The fields of the text and of the second text, which may be none."""
    keys = _keys(tasks)
    first, second = (_named_field(name, role, keys, named) for role in ("text", "text2"))
    spans = control is not None and control.kind == "labels"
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


def _quoted_fields(tasks: Sequence[Task], control: Region) -> list[str]:
    """The fields in which most spans mark the words that they quote."""
    hits: Counter[str] = Counter()
    for task in tasks:
        for region in (region for annotation in task.annotations for region in annotation.regions):
            start, end, quote = (region.value.get(key) for key in ("start", "end", "text"))
            if (
                region.control == control.control
                and type(start) is type(end) is int
                and isinstance(quote, str)
            ):
                hits.update(
                    key
                    for key, text in task.data.items()
                    if "" != squeezed(text[start:end]) == squeezed(quote)
                )
        if hits.total() > 1000:
            break
    return [key for key, count in hits.items() if count == max(hits.values())]


def _only_prose(name: str, tasks: Sequence[Task], keys: Sequence[str]) -> str:
    spaced = Counter(key for task in tasks for key, value in task.data.items() if " " in value.strip())
    prose = [key for key in keys if 2 * spaced[key] > len(tasks) and not _ASIDE.search(key)] or keys
    if len(prose) != 1:
        raise InputError(
            f"{name}: cannot tell which field holds the text (found: {_listed(prose)}). "
            "Name it with --column text=NAME, and a second text with --column text2=NAME."
        )
    return prose[0]
