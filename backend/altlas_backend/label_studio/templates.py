"""The labelling configs that ship with altlas, and configs fitted to a file's own labels."""

from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment

from altlas.errors import InputError

SHIPPED = ("altlex-spans", "relation-senses", "relation-connectives")


def named_config(name: str) -> str:
    """A shipped config, or the one in a file."""
    if name in SHIPPED:
        return _read(f"{name}.xml")
    try:
        return Path(name).read_text("utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"--config takes {', '.join(SHIPPED)} or an XML file in UTF-8: {error}") from error


def fitted_config(
    labels: Sequence[str], *, spans: bool, pair: bool, multiple: bool, context: Sequence[str]
) -> str:
    return render("own-labels.xml", labels=labels, spans=spans, pair=pair, multiple=multiple, context=context)


def render(template: str, **values: object) -> str:
    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return environment.from_string(_read(template)).render(values)


def _read(name: str) -> str:
    return (files("altlas_plugin_config") / name).read_text("utf-8")
