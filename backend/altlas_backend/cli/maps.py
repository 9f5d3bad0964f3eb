"""The `map` command."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Literal

import typer

from altlas.cartography.settings import MapSettings
from altlas.cluster.pool import connect
from altlas.errors import InputError
from altlas_backend.cli.options import RayAddress
from altlas_backend.cli.sources import Columns, read_files, spare_inputs
from altlas_backend.settings import load_settings

commands = typer.Typer()


@commands.command("map")
def map_items(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="ITEMS [VOTES]", help="Items and votes, an export, or DiscoGeM tables."),
    ],
    out: Annotated[Path, typer.Option(help="The folder for the tables, the queues and report.html.")],
    level: Annotated[
        int | None, typer.Option(min=1, max=10, help="The sense level. Without it, labels stay as they are.")
    ] = None,
    hierarchy: Annotated[
        Path | None, typer.Option(help="A table with level1, level2 and so on, in place of PDTB-3.")
    ] = None,
    profile: Annotated[
        Literal["fast", "paper"] | None, typer.Option(help="fast (the default), or paper, which fine-tunes.")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(min=0, max=2**32 - 1, help="Seeds the models and folds.")
    ] = None,
    previous: Annotated[
        Path | None,
        typer.Option(exists=True, file_okay=False, help="An earlier output folder, to show the change from."),
    ] = None,
    columns: Columns = None,
    ray: RayAddress = None,
) -> None:
    """Draw data maps of crowd votes, and write review queues and a report."""
    from altlas.corpus.senses import Hierarchy

    settings = load_settings()
    given = {"level": level, "profile": profile, "seed": seed}
    maps = MapSettings.model_validate(
        settings.maps.model_dump() | {name: value for name, value in given.items() if value is not None}
    )
    if hierarchy and maps.level is None:
        raise InputError("--hierarchy needs --level, to say at which of its levels to map.")
    source = read_files(files, columns)
    spare_inputs(source, (out / f"{name}.csv" for name in ("items", "votes", "workers", "cues")))
    table = source.table()
    senses = Hierarchy.from_file(hierarchy) if hierarchy else None
    out.mkdir(parents=True, exist_ok=True)  # So that a bad folder fails before the long work.

    with nullcontext() if ray is None else connect(ray, settings.encoder.threads) as cluster:
        from altlas.cluster.encoding import encode_for_map
        from altlas.encoding.encoder import Encoder
        from altlas.report.output import write_analysis
        from altlas.review.analysis import analyse

        encoder = Encoder(settings.encoder, settings.cache)
        if cluster:
            encode_for_map(cluster, encoder, table)
    analysis = analyse(table, encoder, maps, senses, gold=source.gold())
    write_analysis(analysis, out, previous=previous)
    print(out / "report.html")
