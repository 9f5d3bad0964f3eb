"""The entry point. Commands import their heavy libraries when they run, so that `--help` is quick."""

import os
import sys

import typer

from altlas.errors import InputError
from altlas_backend.cli import convert, curation, maps, projects, servers, spans
from altlas_backend.logs import start_logging

app = typer.Typer(
    help="AltLex pre-labels, task order and review queues for Label Studio.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # Pretty tracebacks can print local variables, tokens among them.
)
app.add_typer(servers.commands)
app.add_typer(projects.commands)
app.add_typer(curation.commands)
app.add_typer(spans.commands)
app.add_typer(maps.commands)
app.add_typer(convert.commands)


def main() -> None:
    # Threads that spin while they wait make training several times slower on cores that Label Studio shares.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    start_logging()
    try:
        app()
    except (InputError, OSError) as error:
        print(f"altlas: {error}", file=sys.stderr)
        sys.exit(2)
