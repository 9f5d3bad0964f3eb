"""The table that turns a connective chosen by a lay worker into a sense."""

from importlib.resources import files
from pathlib import Path

from altlas.corpus._tables import read_table
from altlas.errors import InputError


def read_connectives(path: Path | None) -> dict[str, str]:
    """Senses by connective, in lower case. Without a path, the table that ships with altlas."""
    path = path or Path(str(files("altlas_plugin_config") / "connectives.csv"))
    table = read_table(path, required=("connective", "sense"))
    senses: dict[str, str] = {}
    for line, connective, sense in zip(
        table.lines, table.stripped("connective"), table.stripped("sense"), strict=True
    ):
        if not connective or not sense or senses.setdefault(connective.casefold(), sense) != sense:
            raise InputError(f"{path}, line {line}: each connective needs exactly one sense.")
    return senses
