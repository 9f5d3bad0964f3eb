"""The `convert` command."""

import json
import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from altlas.errors import InputError
from altlas_backend.cli.sources import Columns, Pairs, read_files, spare_inputs
from altlas_backend.settings import load_settings

if TYPE_CHECKING:
    from altlas.corpus.sources import Source

_log = logging.getLogger(__name__)

commands = typer.Typer()


@commands.command()
def convert(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="Files or folders. A PDTB pair is TEXT ANNOTATIONS."),
    ],
    out: Annotated[
        Path,
        typer.Option(
            help="NAME.jsonl for span JSON Lines, NAME.json for Label Studio tasks, "
            "or a folder for items and votes."
        ),
    ],
    columns: Columns = None,
    pairs: Pairs = False,
    explicit: Annotated[
        bool, typer.Option("--explicit", help="Take a PDTB file's explicit connectives as spans too.")
    ] = False,
    config: Annotated[
        str | None,
        typer.Option(
            help="The tasks' config: altlex-spans, relation-senses, relation-connectives or a file."
        ),
    ] = None,
) -> None:
    """Turn any format that altlas reads into span JSON Lines, Label Studio tasks, or items and votes."""
    suffix = "" if out.is_dir() else out.suffix.lower()
    if suffix not in (".jsonl", ".json") and (out.is_file() or suffix in (".csv", ".tsv", ".txt", ".xlsx")):
        raise InputError(f"--out takes NAME.jsonl, NAME.json or a folder, and {out} is none of these.")
    if config and suffix != ".json":
        raise InputError("--config is for Label Studio tasks. Leave it out, or end --out in .json.")
    if pairs and suffix == ".jsonl":
        raise InputError("Span JSON Lines cannot hold pairs. End --out in .json, or give it a folder.")
    source = read_files(files, columns, pairs=pairs, explicit=explicit)
    if suffix == ".jsonl":
        _write_paragraphs(source, out)
    elif suffix == ".json":
        _write_tasks(source, out, config)
    else:
        _write_tables(source, out)


def _write_paragraphs(source: "Source", out: Path) -> None:
    from altlas.corpus.paragraph_files import paragraph_json
    from altlas.corpus.records import Paragraph
    from altlas.spans.merging import merge_answers

    if source.has_spans:
        lines = [paragraph_json(paragraph) for paragraph in source.paragraphs(merge_answers)]
    elif source.has_votes or source.true_labels or (source.items["text2"] != "").any():
        raise InputError(
            f"{source.name} has pairs or votes, which span JSON Lines cannot hold. "
            "End --out in .json, or give it a folder."
        )
    else:
        # Empty lists would make every text a negative example.
        lines = [
            paragraph_json(Paragraph(row["item"], row["text"], doc=row.get("doc", "")), labelled=False)
            for row in source.items.to_dict("records")
        ]
    _write(source, {out: "".join(f"{line}\n" for line in lines)})
    _log.info("Wrote %d paragraphs to %s", len(lines), out)


def _write_tasks(source: "Source", out: Path, config: str | None) -> None:
    from altlas_backend.project.incoming import from_source
    from altlas_backend.project.task_file import task_file

    written = task_file(from_source(source), config, load_settings().connectives)
    lines = ",\n".join(json.dumps(task, ensure_ascii=False) for task in written.tasks)
    beside = out.with_suffix(".config.xml")
    _write(source, {out: f"[\n{lines}\n]\n"} | ({} if written.config_name else {beside: written.config}))
    _log.info(
        "Wrote %d tasks to %s, for the config %s", len(written.tasks), out, written.config_name or beside
    )
    if any(len(task.get("annotations", ())) > 1 for task in written.tasks):
        _log.warning(
            "Label Studio credits imported answers to the importer. `altlas load` keeps the workers."
        )


def _write_tables(source: "Source", out: Path) -> None:
    import pandas as pd

    from altlas.corpus.csv_output import write_csv
    from altlas.corpus.records import LABEL_SEPARATOR

    frames = {"items": source.items}
    if source.has_votes or source.true_spans:
        table = source.table()
        frames = {"items": table.items, "votes": table.votes}
        if source.has_spans and (bare := len(source.items) - table.items["task"].nunique()):
            _log.warning("%s: texts in which no worker marked a span give no item (%d)", source.name, bare)
    if gold := source.gold():
        frames["gold"] = pd.DataFrame({"item": list(gold), "label": map(LABEL_SEPARATOR.join, gold.values())})
    spare_inputs(source, (out / f"{name}.csv" for name in frames))
    for name in ("votes", "gold"):
        if name not in frames and (stale := out / f"{name}.csv").exists():
            raise InputError(
                f"{stale} would not match the new items. Remove it, or give --out another folder."
            )
    for name, frame in frames.items():
        write_csv(frame, out / f"{name}.csv")
        _log.info("Wrote %d rows to %s", len(frame), out / f"{name}.csv")


def _write(source: "Source", texts: dict[Path, str]) -> None:
    spare_inputs(source, texts)
    for path, text in texts.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
