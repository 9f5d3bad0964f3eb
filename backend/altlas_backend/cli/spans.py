"""Commands on span models."""

import typer

commands = typer.Typer()
