"""A further section of the report."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class Section:
    """Everything in it is shown as text, never as markup."""

    title: str
    text: str
    table: pd.DataFrame | None = None
