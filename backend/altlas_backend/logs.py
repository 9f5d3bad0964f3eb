"""Progress and warnings go to standard error."""

import logging
import sys


def start_logging(*, timed: bool = False) -> None:
    layout = "%(asctime)s %(message)s" if timed else "%(message)s"
    logging.basicConfig(format=layout, datefmt="%Y-%m-%d %H:%M:%S", stream=sys.stderr, force=True)
    for package in ("altlas", "altlas_backend"):
        logging.getLogger(package).setLevel(logging.INFO)
