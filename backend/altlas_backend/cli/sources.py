"""The options and the reader that commands share for people's files."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from altlas.errors import InputError
from altlas_backend.settings import load_settings

if TYPE_CHECKING:
    from altlas.corpus.records import Span
    from altlas.corpus.sources import Source

Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="ROLE=NAME",
        help="Your column for item, text, text2, worker, label or seconds, as in text=sentence. Repeatable.",
    ),
]
Pairs = Annotated[
    bool,
    typer.Option("--pairs", help="Cut texts into adjacent sentences with context, for a relation project."),
]


def read_files(
    paths: Sequence[Path],
    columns: Sequence[str] | None = None,
    *,
    pairs: bool = False,
    explicit: bool = False,
    listed_spans: bool = True,
) -> "Source":
    from altlas.corpus.sources import read_source
    from altlas_backend.label_studio.connectives import read_connectives

    return read_source(
        paths,
        columns=[given.partition("=")[::2] for given in columns or ()],
        pairs=pairs,
        find_altlexes=_starter_spans,
        connectives=read_connectives(load_settings().connectives),
        explicit=explicit,
        listed_spans=listed_spans,
    )


def spare_inputs(source: "Source", outputs: Iterable[Path]) -> None:
    """Outputs often have the names that inputs have."""
    for output in outputs:
        if output.exists() and any(output.samefile(file) for file in source.files):
            raise InputError(f"The output would overwrite the input {output}. Give --out another name.")


def _starter_spans(texts: Sequence[str]) -> Iterable[Sequence["Span"]]:
    from altlas.encoding.encoder import Encoder
    from altlas.spans.model import SpanModel

    settings = load_settings()
    model = SpanModel.starter()
    encoder = Encoder(model.encoder_settings(settings.encoder), settings.cache)
    return (tagging.spans for tagging in model.tag(texts, encoder, settings.spans))
