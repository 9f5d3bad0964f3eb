"""Commands that run until they are stopped."""

import signal
import sys
from typing import Annotated

import typer

from altlas_backend.logs import start_logging
from altlas_backend.settings import load_settings

commands = typer.Typer()


@commands.command()
def demo(
    port: Annotated[int, typer.Option(min=1, max=65535, help="Label Studio's port, if it is free.")] = 8080,
) -> None:
    """Start Label Studio and the backend on this machine, with sample projects."""
    from altlas_backend.demo.run import run_demo

    run_demo(load_settings().home / "demo", port)


@commands.command()
def serve(
    host: Annotated[str, typer.Option(help="Any address but loopback needs ALTLAS_AUTH.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535)] = 9090,
) -> None:
    """Run the backend. Reads LABEL_STUDIO_URL, LABEL_STUDIO_API_KEY and ALTLAS_HOME."""
    # First of all, since the first process of a container ignores a signal that it has no handler for.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    settings = load_settings()
    start_logging(timed=True)
    from altlas_backend.serving import server

    server.serve(settings, host, port)
