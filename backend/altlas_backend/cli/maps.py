"""The `map` command."""

import typer

commands = typer.Typer()
