"""Commands on span models."""

import json
import logging
import sys
import tempfile
from contextlib import nullcontext
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Annotated

import typer

from altlas.cluster.pool import connect
from altlas.errors import InputError
from altlas.spans.settings import Profile
from altlas_backend.cli.options import RayAddress
from altlas_backend.cli.sources import Columns, read_files
from altlas_backend.settings import load_settings

logger = logging.getLogger(__name__)

commands = typer.Typer()


@commands.command()
def train(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...", help="Span JSON Lines, a Label Studio export, or PDTB pairs: TEXT ANNOTATIONS."
        ),
    ],
    out: Annotated[Path, typer.Option(help="The folder to write the model into.")],
    dev: Annotated[Path | None, typer.Option(help="Span JSON Lines to calibrate and score on.")] = None,
    unlabelled: Annotated[
        Path | None, typer.Option(help="JSON Lines or plain text to self-train on.")
    ] = None,
    profile: Annotated[Profile | None, typer.Option(help="paper trains two layers of the encoder.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, max=2**32 - 1, help="Seeds the training.")] = None,
    columns: Columns = None,
    ray: RayAddress = None,
) -> None:
    """Train the span models from scratch."""
    from altlas.spans.merging import merge_answers

    settings = load_settings()
    given = {name: value for name, value in {"profile": profile, "seed": seed}.items() if value is not None}
    span_settings = settings.spans.model_copy(update=given)
    paragraphs = read_files(files, columns).paragraphs(merge_answers)
    held_out = read_files([dev]).paragraphs(merge_answers) if dev else []
    pool = read_files([unlabelled], listed_spans=False).items["text"].tolist() if unlabelled else []
    if out.is_file():
        raise InputError(f"{out} is a file. Give --out a folder.")
    out.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=out).close()  # A folder that cannot be written must fail before the training.

    with nullcontext() if ray is None else connect(ray, settings.encoder.threads) as cluster:
        from altlas.cluster.encoding import encode_for_training
        from altlas.encoding.encoder import Encoder
        from altlas.spans import training
        from altlas.spans.matching import score

        paper = span_settings.profile == "paper"
        cut = training.paper_encoder(settings.encoder) if paper else settings.encoder
        encoder = Encoder(cut, settings.cache)
        if cluster:
            encode_for_training(cluster, encoder, [*paragraphs, *held_out], pool, span_settings)
    model = training.train(paragraphs, encoder, span_settings, dev=held_out, unlabelled=pool)
    model.save(out)
    if held_out:
        taggings = model.tag([paragraph.text for paragraph in held_out], encoder, span_settings)
        exact = score(held_out, (tagging.spans for tagging in taggings))
        logger.info(
            "On %s: exact F1 %.3f, precision %.3f, recall %.3f", dev, exact.f1, exact.precision, exact.recall
        )
    logger.info("The model is in %s", out)


@commands.command()
def tag(
    file: Annotated[Path, typer.Argument(help="JSON Lines, or plain text with empty lines between texts.")],
    model: Annotated[Path | None, typer.Option(help="A model's folder; else the starter heads.")] = None,
    out: Annotated[Path | None, typer.Option(help="The file to write; else standard output.")] = None,
    ray: RayAddress = None,
) -> None:
    """Find the spans in texts."""
    from altlas.corpus.paragraph_files import paragraph_json, read_paragraphs

    settings = load_settings()
    paragraphs = read_paragraphs(file, labelled=False)
    if out and out.exists() and out.samefile(file):
        raise InputError(f"--out would overwrite {file}. Give it another name.")

    standard_output = sys.stdout  # Taken now, as a cluster turns it aside.
    with nullcontext() if ray is None else connect(ray, settings.encoder.threads) as cluster:
        from altlas.cluster.tagging import find_spans
        from altlas.encoding.encoder import Encoder
        from altlas.spans.model import SpanModel

        heads = SpanModel.load(model) if model else SpanModel.starter()
        cut, texts = heads.encoder_settings(settings.encoder), [paragraph.text for paragraph in paragraphs]
        if cluster:
            found = find_spans(cluster, texts, heads, cut, settings.spans)
        else:
            found = (one.spans for one in heads.tag(texts, Encoder(cut, settings.cache), settings.spans))
        first = list(islice(found, 1))  # A cluster that fails to start must not cost the file that is there.
        if out:
            out.parent.mkdir(parents=True, exist_ok=True)
        with out.open("wb") if out else nullcontext(standard_output.buffer) as lines:
            for paragraph, spans in zip(paragraphs, chain(first, found), strict=True):
                lines.write(f"{paragraph_json(replace(paragraph, spans=spans, doc=''))}\n".encode())


@commands.command()
def evaluate(
    gold: Annotated[Path, typer.Argument(help="Span JSON Lines with the right spans.")],
    predicted: Annotated[Path, typer.Argument(help="Span JSON Lines with the same ids and texts.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Score spans: exact and partial precision, recall and F1."""
    from altlas.corpus.paragraph_files import read_paragraphs
    from altlas.spans.matching import EXACT, PARTIAL, aligned, score

    wanted = read_paragraphs(gold, labelled=True)
    found = aligned(wanted, read_paragraphs(predicted, labelled=True))
    results = {"exact": score(wanted, found, EXACT), "partial": score(wanted, found, PARTIAL)}
    figures = ("precision", "recall", "f1", "sense_accuracy", "matched", "predicted", "gold")
    if as_json:
        print(
            json.dumps(
                {kind: {name: getattr(one, name) for name in figures} for kind, one in results.items()}
            )
        )
        return
    print("         precision  recall     F1  right sense  matched  predicted    gold")
    for kind, one in results.items():
        print(
            f"{kind:8} {one.precision:9.3f} {one.recall:7.3f} {one.f1:6.3f} {one.sense_accuracy:12.3f} "
            f"{one.matched:8} {one.predicted:10} {one.gold:7}"
        )
