"""Sense hierarchies: PDTB-3, or a user's own."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import groupby
from pathlib import Path

from altlas.corpus import _pdtb
from altlas.corpus._spelling import folded, name_key
from altlas.corpus._tables import read_table
from altlas.errors import InputError

_MAX_DEPTH = 10

_Node = tuple[str, ...]


class Hierarchy:
    """A tree of labels. A label is a node's name, or the names down to it joined with dots."""

    def __init__(self, paths: Iterable[Sequence[str]]) -> None:
        nodes: dict[_Node, _Node] = {}
        for path in paths:
            # Tables repeat a name, or leave cells empty, where a branch ends early.
            names = [next(same) for key, same in groupby(map(str.strip, path), folded) if key]
            if len(names) > _MAX_DEPTH:
                raise InputError(f"The label {names[-1]!r} is over {_MAX_DEPTH} levels deep, the limit.")
            node: _Node = ()
            for name in names:
                node = (*node, name)
                node = nodes.setdefault(tuple(map(folded, node)), node)

        self._depth = max(map(len, nodes), default=0)
        self._parents = {node[:-1] for node in nodes.values()}
        self._whole = {folded(".".join(node)): node for node in nodes.values()}
        self._loose: dict[str, set[_Node]] = defaultdict(set)
        for node in nodes.values():
            for spelling in _spellings(node):
                self._accept(spelling, node)

    @classmethod
    def pdtb(cls) -> "Hierarchy":
        """PDTB-3. Its names are in lower case."""
        return _built_in()

    @classmethod
    def from_paths(cls, paths: Iterable[Sequence[str]]) -> "Hierarchy":
        """From the names that lead to each label, top first."""
        return cls(paths)

    @classmethod
    def from_file(cls, path: Path | str) -> "Hierarchy":
        """From a table with the columns `level1`, `level2` and so on."""
        table = read_table(Path(path), required=("level1",))
        levels = [name for n in range(1, _MAX_DEPTH + 2) if (name := f"level{n}") in table.columns]
        paths = list(zip(*(table.stripped(level) for level in levels), strict=True))
        for row, names in enumerate(paths):
            if "" in names and any(names[names.index("") :]):
                raise table.error(
                    row, f"`{levels[names.index('')]}` is empty above a deeper level. Fill it in."
                )
        return cls(paths)

    @property
    def depth(self) -> int:
        return self._depth

    def path(self, label: str) -> tuple[str, ...] | None:
        """The names from the top down to `label`; None if it is unknown or fits several nodes."""
        if node := self._whole.get(folded(label)):
            return node
        fitting = self._loose.get(name_key(label), set())
        if len(fitting) > 1:
            fitting = {node for node in fitting if folded(node[-1]) == folded(label)}
        return next(iter(fitting)) if len(fitting) == 1 else None

    def at_level(self, label: str, level: int) -> str:
        """What `label` is called at `level` (1 is the top), in one spelling for all of its spellings.

        An unknown label stays itself, and so does one too coarse to tell. A leaf holds at all deeper levels.
        """
        if level < 1:
            raise InputError(f"Sense levels start at 1, so there is no level {level}.")
        node = self.path(label)
        if node is None or (len(node) < level and node in self._parents):
            return label
        node = node[:level]
        return node[-1] if self.path(node[-1]) == node else ".".join(node)

    def _accept(self, spelling: Iterable[str], node: _Node) -> None:
        self._loose[name_key(".".join(spelling))].add(node)


def _spellings(node: _Node) -> list[_Node]:
    """Each tail of the path, the top with the name, and the path padded as in a table of three levels."""
    tails = [node[start:] for start in range(len(node))]
    return [*tails, (node[0], node[-1]), node + node[-1:] * (3 - len(node))]


@cache
def _built_in() -> Hierarchy:
    hierarchy = Hierarchy(_pdtb.PATHS)
    by_name = {node[-1]: node for node in _pdtb.PATHS}
    for synonym, name in _pdtb.SYNONYMS.items():
        for spelling in _spellings((*by_name[name][:-1], synonym)):
            hierarchy._accept(spelling, by_name[name])
    for node in _pdtb.PATHS:
        if len(node) == 3:
            # `Cause.Reason+Belief`, and DiscoGeM's `condition.arg2-as-negcond`.
            plain_middle = node[1].partition("+")[0].removeprefix("negative-")
            for spelling in _spellings((node[0], plain_middle, node[2])):
                hierarchy._accept(spelling, node)
    return hierarchy
