"""What the data-map benchmarks share."""

import argparse
from pathlib import Path

import pandas as pd

from altlas.corpus.crowd_files import read_crowd
from altlas.corpus.records import CrowdTable
from altlas.encoding.encoder import Encoder
from altlas_backend.settings import load_settings


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder that holds crowdtruth/, discogem/ and rte/")
    return parser


def default_encoder() -> Encoder:
    settings = load_settings()
    return Encoder(settings.encoder, settings.cache)


def crowd(folder: Path, votes: str = "votes.csv") -> CrowdTable:
    return read_crowd(folder / "items.csv", folder / votes)


def only(table: CrowdTable, items: pd.Series) -> CrowdTable:
    return CrowdTable(table.items, table.votes[table.votes["item"].isin(items)])


def show(title: str, table: pd.DataFrame) -> None:
    print(f"\n{title}\n{table.to_string(float_format='{:.3f}'.format, na_rep='-')}", flush=True)
