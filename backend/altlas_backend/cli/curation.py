"""The curator's commands."""

import time
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from altlas.errors import InputError
from altlas_backend import signals
from altlas_backend.cli.options import ProjectNumber

if TYPE_CHECKING:
    from altlas_backend.project.handle import Project

commands = typer.Typer()
_workers = typer.Typer(help="List workers, or take their votes out.", no_args_is_help=True)
_queues = typer.Typer(help="Ask for further review queues.", no_args_is_help=True)
commands.add_typer(_workers, name="workers")
commands.add_typer(_queues, name="queues")

_Worker = Annotated[str, typer.Argument(help="An e-mail address, or the id that a worker was loaded with.")]


class _Extra(StrEnum):
    DISAGREEMENT = "disagreement"
    RANDOM = "random"


@commands.command()
def export(project: ProjectNumber, out: Annotated[Path, typer.Option(help="The folder to write.")]) -> None:
    """Write the curated data, with pseudonymous workers and a data card."""
    from altlas.encoding.encoder import Encoder
    from altlas_backend.curation.export import Export, dataset_to_export
    from altlas_backend.project.training import map_dataset

    opened = _open(project, even_deleted=True)
    out.mkdir(parents=True, exist_ok=True)
    dataset = dataset_to_export(opened)
    analysis = map_dataset(opened, dataset, Encoder(opened.settings.encoder, opened.settings.cache))
    Export(opened, dataset, analysis).write(out)
    print(out)


@_workers.command("list")
def list_workers(project: ProjectNumber) -> None:
    """Show each worker's answers, and their score on items that a curator or ground truth has settled."""
    from altlas_backend.curation.curate import fresh_dataset
    from altlas_backend.curation.workers import worker_scores

    scores = worker_scores(fresh_dataset(_open(project)))
    print(scores.to_string(index=False, na_rep="-", float_format="%.2f") if len(scores) else "No votes yet.")


@_workers.command()
def exclude(worker: _Worker, project: ProjectNumber) -> None:
    """Take a worker's votes out of training, statistics and labels. Their annotations stay."""
    _set_excluded(_open(project), worker, True)


@_workers.command()
def include(worker: _Worker, project: ProjectNumber) -> None:
    """Count an excluded worker's votes again."""
    _set_excluded(_open(project), worker, False)


@_queues.command()
def add(queue: _Extra, project: ProjectNumber) -> None:
    """Add the queue of every disagreement, or of a random sample."""
    _switch(_open(project), "extra_queues", queue.value, True)


@_queues.command()
def remove(queue: _Extra, project: ProjectNumber) -> None:
    """Stop filling such a queue. Its verdicts stay."""
    _switch(_open(project), "extra_queues", queue.value, False)


def _open(project: int, *, even_deleted: bool = False) -> "Project":
    from altlas_backend.project.handle import Project

    return Project.open(project, even_deleted=even_deleted)


def _set_excluded(project: "Project", worker: str, excluded: bool) -> None:
    from altlas_backend.curation.curate import fresh_dataset

    tasks = fresh_dataset(project).snapshot.tasks.values()
    known = {answer.worker for task in tasks for answer in (*task.answers, *task.excluded)}
    known.update(project.store.get("excluded_workers", []))
    matching = (
        [worker] if worker in known else [name for name in known if name.casefold() == worker.casefold()]
    )
    if len(matching) != 1:
        raise InputError(f"Project {project.id} has no worker {worker!r}. `altlas workers list` names them.")
    _switch(project, "excluded_workers", matching[0], excluded)


def _switch(project: "Project", setting: str, name: str, on: bool) -> None:
    with project.store.exclusive():
        names = set(project.store.get(setting, []))
        switched = sorted(names | {name} if on else names - {name})
        project.store.set(**{setting: switched}, requested=time.time())
    signals.send(project.settings.home, project.id, "train")
    print(
        f"Done. A running backend starts a round now; without one, run `altlas sync --project {project.id}`."
    )
