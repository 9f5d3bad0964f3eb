"""Commands that set a project up and keep it running."""

import json
from pathlib import Path
from typing import Annotated

import typer

from altlas.errors import InputError
from altlas_backend.cli.options import ProjectNumber
from altlas_backend.cli.sources import Columns, Pairs, read_files
from altlas_backend.settings import load_settings

commands = typer.Typer()


@commands.command()
def connect(
    project: ProjectNumber,
    backend_url: Annotated[
        str | None,
        typer.Option(
            help="The backend's address as Label Studio sees it: as before, or http://127.0.0.1:9090."
        ),
    ] = None,
) -> None:
    """Wire an existing project up to the running backend. Safe to repeat."""
    from altlas_backend.project import wiring
    from altlas_backend.project.handle import Project

    opened = Project.open(project)
    url = backend_url or (opened.backend["url"] if opened.backend else "http://127.0.0.1:9090")
    wiring.connect(opened, url)
    config = opened.config
    print(
        f"Project {project} is connected to {url}: {'spans' if config.spans else 'relations'} "
        f'from "{config.control}" '
        f"with {len(config.labels)} labels, over {' and '.join(f'${key}' for key in config.text_keys)}."
    )


@commands.command()
def load(
    files: Annotated[
        list[Path], typer.Argument(metavar="ITEMS [VOTES]", help="Any files or folders that `convert` reads.")
    ],
    project: Annotated[int | None, typer.Option(min=1, help="Load into this project, not a new one.")] = None,
    title: Annotated[str | None, typer.Option(help="The new project's title.")] = None,
    config: Annotated[
        str | None,
        typer.Option(
            help="The new project's config: altlex-spans, relation-senses, relation-connectives or a file."
        ),
    ] = None,
    overlap: Annotated[
        int | None, typer.Option(min=1, max=1000, help="The new project's votes a task.")
    ] = None,
    with_spans: Annotated[
        bool, typer.Option("--with-spans", help="Load the file's spans as annotations.")
    ] = False,
    columns: Columns = None,
    pairs: Pairs = False,
) -> None:
    """Put tasks, and votes collected elsewhere, into a project. Prints its id last."""
    from altlas_backend.label_studio.client import LabelStudioError
    from altlas_backend.project import loading
    from altlas_backend.project.handle import Project
    from altlas_backend.project.incoming import from_source

    if project and (title or config or overlap):
        raise InputError(
            "--title, --config and --overlap are for a new project. Leave them or --project out."
        )
    tasks = from_source(read_files(files, columns, pairs=pairs, listed_spans=with_spans))
    if project:
        opened = Project.open(project)
    else:
        source = files[-1].resolve()
        name = source.parent.name if source.stem.lower() in ("items", "votes") else source.stem
        opened = loading.create_project(load_settings(), tasks, title or name, config, overlap)
    try:
        loading.load(opened, tasks)
    except LabelStudioError as error:
        raise InputError(
            f"{error} To load the rest, repeat the command with --project {opened.id}."
        ) from None
    print(opened.id)


@commands.command()
def sync(
    project: ProjectNumber,
    full: Annotated[bool, typer.Option("--full", help="Read every task anew, as after a bulk edit.")] = False,
) -> None:
    """Run one round now: read, retrain, publish queues and order."""
    from altlas_backend.project.handle import Project

    opened = Project.open(project)
    from altlas.encoding.encoder import Encoder
    from altlas_backend.project.failures import attempt
    from altlas_backend.project.mirror import reconcile, reconciliation_due
    from altlas_backend.project.rounds import run_round
    from altlas_backend.project.status import describe, project_status

    encoder = Encoder(opened.settings.encoder, opened.settings.cache)
    with attempt(opened.store):
        if full or reconciliation_due(opened):
            reconcile(opened)
        run_round(opened, encoder)
    print(describe(project_status(opened.store, opened.studio)))


@commands.command()
def status(as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False) -> None:
    """Show each project's version, batch, queues and last error, and check the connection both ways."""
    from altlas_backend.project.status import describe, read_status

    found = read_status(load_settings())
    described = "\n\n".join(map(describe, found["projects"])) or "No project yet: see `altlas connect`."
    print(json.dumps(found, indent=2) if as_json else described)
    if fault := found["label_studio"]["error"]:
        raise InputError(fault)


@commands.command()
def rollback(
    project: ProjectNumber,
    to: Annotated[int | None, typer.Option(min=0, help="A version's number; 0 is the starter heads.")] = None,
) -> None:
    """Serve an earlier version's models again: by default, the ones before today's."""
    from altlas.encoding.encoder import Encoder
    from altlas_backend.project.handle import Project
    from altlas_backend.project.publishing import roll_back

    opened = Project.open(project)
    version = roll_back(opened, Encoder(opened.settings.encoder, opened.settings.cache), to)
    print(f"{version.name}: {version.message}")
