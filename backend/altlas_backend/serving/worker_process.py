"""Starts the worker at low priority, and again whenever it dies."""

import logging
import os
import subprocess
import sys
import threading
import time

_RESTART_SECONDS = 2
_REFUSED_SECONDS = 30  # A bad setting takes a person to mend.

_log = logging.getLogger(__name__)


def keep_worker_running() -> None:
    threading.Thread(target=_supervise, daemon=True).start()


def _supervise() -> None:
    while True:
        command = [sys.executable, "-P", "-m", __name__]
        with subprocess.Popen(command, stdin=subprocess.PIPE, process_group=0) as worker:
            _log.error("The worker ended with status %d, and is restarted.", worker.wait())
        time.sleep(_REFUSED_SECONDS if worker.returncode == 2 else _RESTART_SECONDS)


if __name__ == "__main__":
    # Before the imports, since threads keep the priority that they were started with.
    os.nice(10)
    from altlas.errors import InputError
    from altlas_backend.serving.worker import main

    try:
        main()
    except (InputError, OSError) as error:
        print(f"The worker cannot run: {error}", file=sys.stderr)
        sys.exit(2)
