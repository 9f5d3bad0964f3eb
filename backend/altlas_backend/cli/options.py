"""Options that several commands share."""

from typing import Annotated

import typer

ProjectNumber = Annotated[int, typer.Option("--project", min=1, help="The project's number in Label Studio.")]
