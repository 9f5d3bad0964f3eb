"""Which of a project's labels each of a model's senses stands for."""

from collections.abc import Iterable

from altlas.corpus._pdtb import UNMARKED_DIRECTION
from altlas.corpus._spelling import name_key
from altlas.corpus.senses import Hierarchy

# Names for any signal, whatever its sense. Of several in one project, the earliest here is taken.
_GENERIC = (
    "altlex",
    "alternative lexicalization",
    "alternative lexicalisation",
    "altlex span",
    "altlex signal",
    "altlex phrase",
    "discourse signal",
    "signal",
    "signal phrase",
    "discourse marker",
    "marker",
    "discourse cue",
    "cue phrase",
    "cue",
    "secondary connective",
    "linking phrase",
    "discourse connective",
    "connective",
    "discourse relation",
)
# These mean "any other sense" only beside senses: next to PER and LOC they mean another entity.
_REMAINDER = ("other altlex", "other sense", "other relation", "other", "misc", "miscellaneous")


def map_labels(senses: Iterable[str], project_labels: Iterable[str]) -> dict[str, str]:
    """Maps senses to labels as the project spells them. A sense that fits no label is absent.

    In order: the same name, the nearest ancestor, the usual direction of the sense, a catch-all label.
    """
    senses, labels = list(senses), list(project_labels)
    pdtb = Hierarchy.pdtb()
    by_key = {name_key(label): label for label in reversed(labels)}
    by_path = {path: label for label in reversed(labels) if (path := pdtb.path(label))}

    def own_label(sense: str) -> str | None:
        if sense in labels:
            return sense
        if name_key(sense) in by_key:
            return by_key[name_key(sense)]
        path = pdtb.path(sense)
        if path is None:
            return None
        relatives = [path[:depth] for depth in range(len(path), 0, -1)]
        if path[-1] in UNMARKED_DIRECTION:
            relatives.append((*path, UNMARKED_DIRECTION[path[-1]]))
        return next((by_path[relative] for relative in relatives if relative in by_path), None)

    own = {sense: own_label(sense) for sense in senses}
    names = _GENERIC + _REMAINDER if by_path or any(own.values()) else _GENERIC
    keys = (name_key(name + plural) for name in names for plural in ("", "s", "es"))
    catch_all = next((by_key[key] for key in keys if key in by_key), None)
    return {sense: label for sense in senses if (label := own[sense] or catch_all)}
