"""Sense hierarchies: PDTB-3, or a user's own."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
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
        given = [tuple(name.strip() for name in path if name.strip()) for path in paths]
        children: dict[_Node, set[str]] = defaultdict(set)
        for path in given:
            if len(path) > _MAX_DEPTH:
                raise InputError(f"The label {path[-1]!r} is over {_MAX_DEPTH} levels deep, the limit.")
            for place, name in enumerate(path):
                children[_folded(path[:place])].add(folded(name))

        # A table repeats a name where its branch ends early. That adds no level.
        nodes: dict[_Node, _Node] = {}
        self._whole: dict[str, _Node] = {}
        for path in given:
            node: _Node = ()
            for place, name in enumerate(path):
                if not node or children[_folded(path[:place])] != {folded(node[-1])}:
                    node = nodes.setdefault(_folded((*node, name)), (*node, name))
                self._whole[folded(".".join(path[: place + 1]))] = node

        self._depth = max(map(len, nodes), default=0)
        self._parents = {node[:-1] for node in nodes.values()}
        self._loose: dict[str, set[_Node]] = defaultdict(set)
        for node in nodes.values():
            self._accept(node, node)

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

    def _accept(self, names: _Node, node: _Node) -> None:
        """Knows `node` by each tail of `names`, by the top with the name, and padded to three levels."""
        tails = [names[start:] for start in range(len(names))]
        for spelling in [*tails, (names[0], names[-1]), names + names[-1:] * (3 - len(names))]:
            self._loose[name_key(".".join(spelling))].add(node)


def _folded(names: _Node) -> _Node:
    return tuple(map(folded, names))


@cache
def _built_in() -> Hierarchy:
    hierarchy = Hierarchy(_pdtb.PATHS)
    by_name = {node[-1]: node for node in _pdtb.PATHS}
    for synonym, name in _pdtb.SYNONYMS.items():
        hierarchy._accept((*by_name[name][:-1], synonym), by_name[name])
    for node in _pdtb.PATHS:
        if len(node) == 3:
            # `Cause.Reason+Belief`, and DiscoGeM's `condition.arg2-as-negcond`.
            plain_middle = node[1].partition("+")[0].removeprefix("negative-")
            hierarchy._accept((node[0], plain_middle, node[2]), node)
    return hierarchy
