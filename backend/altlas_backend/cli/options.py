"""Options that several commands share."""

from typing import Annotated

import typer

ProjectNumber = Annotated[int, typer.Option("--project", min=1, help="The project's number in Label Studio.")]
RayAddress = Annotated[
    str | None,
    typer.Option(
        "--ray", metavar="ADDRESS", help="Encode on this Ray cluster: its head's HOST:PORT, or auto."
    ),
]
