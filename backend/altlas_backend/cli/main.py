"""The entry point. Commands import their heavy libraries when they run, so that `--help` is quick."""

import logging
import sys

import typer

from altlas.errors import InputError
from altlas_backend.cli import maps, spans

app = typer.Typer(
    help="AltLex pre-labels, task order and review queues for Label Studio.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # Pretty tracebacks can print local variables, tokens among them.
)
app.add_typer(spans.commands)
app.add_typer(maps.commands)


def main() -> None:
    logging.basicConfig(format="%(message)s", stream=sys.stderr)
    for package in ("altlas", "altlas_backend"):
        logging.getLogger(package).setLevel(logging.INFO)
    try:
        app()
    except (InputError, OSError) as error:
        print(f"altlas: {error}", file=sys.stderr)
        sys.exit(2)
