"""A Ray cluster as a pool of actors that work through texts in order. All that knows Ray is here."""

import logging
import os
import pickle
import re
import socket
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from altlas.errors import InputError

logger = logging.getLogger(__name__)

_Result = TypeVar("_Result")

_CONNECT_SECONDS = 5
_FREEING_SECONDS = 3
_START_SECONDS = 900  # A node's first start downloads the encoder.
_PROGRESS_SECONDS = 15
_BLOCKS_PER_ACTOR = 16  # Enough that the actors end together.
_MAX_BLOCK_GROUPS = 8  # Some ten seconds of work, and 30 MB of vectors.
_ENVIRONMENT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Takes a loopback address as it stands. Ray would swap it for the one that routes to a public DNS server.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    # Ray would try a wrong address for minutes.
    "RAY_NUM_REDIS_GET_RETRIES": "1",
    "RAY_gcs_server_request_timeout_seconds": "10",
    "RAY_gcs_rpc_server_connect_timeout_s": "1",
    "RAY_py_gcs_connect_timeout_s": "5",
    "RAY_BACKEND_LOG_LEVEL": "fatal",  # Its C++ core warns of what concerns no user.
}


@dataclass
class Pool:
    """Comes from `connect`. Each actor takes `threads` CPUs."""

    threads: int

    def run(
        self, start: Callable[[], Callable[[list[str]], _Result]], groups: Sequence[list[str]]
    ) -> Iterator[_Result]:
        """A result for each group, in order. Each actor calls `start` once, to get the function to apply.

        All actors start before the first result, so a node that cannot work fails the run at once.
        """
        import ray.data

        if not groups:
            return
        actors = min(self._room(), len(groups))
        size = min(len(groups) // (actors * _BLOCKS_PER_ACTOR) or 1, _MAX_BLOCK_GROUPS)
        # As bytes, since Arrow takes neither every string nor our results.
        rows = [{"groups": pickle.dumps(groups[at : at + size])} for at in range(0, len(groups), size)]

        logging.getLogger("ray.data").setLevel(logging.CRITICAL)  # Its errors are raised too.
        context = ray.data.DataContext.get_current()
        context.enable_progress_bars = context.print_on_execution_start = False
        context.execution_options.preserve_order = True
        context.wait_for_min_actors_s = _START_SECONDS
        logger.info("Ray actors that load the encoder: %d", actors)
        dataset = ray.data.from_items(rows, override_num_blocks=len(rows)).map_batches(
            _Actor,
            fn_constructor_args=[[ray.put(start)]],  # In a list, so that Ray passes the reference on.
            compute=ray.data.ActorPoolStrategy(size=actors),
            num_cpus=self.threads,
            batch_size=None,
            batch_format="pyarrow",
        )
        del rows

        by_node: Counter[str] = Counter()
        total, reported = sum(map(len, groups)), time.monotonic()
        blocks: Any = dataset.iter_batches(batch_size=None, batch_format="pyarrow")
        for row in chain.from_iterable(block.to_pylist() for block in blocks):
            by_node[row["node"]] += row["texts"]
            yield from pickle.loads(row["results"])
            if time.monotonic() - reported > _PROGRESS_SECONDS:
                logger.info("Done with %d of %d texts", by_node.total(), total)
                reported = time.monotonic()
        logger.info("Texts by node: %s", ", ".join(str(count) for _, count in by_node.most_common()))

    def _room(self) -> int:
        """How many actors can start now. Ray would wait for the others."""
        import ray

        sizes = [node["Resources"].get("CPU", 0) for node in ray.nodes() if node["Alive"]]
        fitting = int(sum(size // self.threads for size in sizes))
        if not fitting:
            raise InputError(
                f"An encoder takes {self.threads} of one node's CPUs, and the Ray cluster's largest node has "
                f"{max(sizes):g}. Add a node with more, or lower ALTLAS_ENCODER__THREADS."
            )
        deadline = time.monotonic() + _FREEING_SECONDS  # A job that has just ended still holds its CPUs.
        while (free := ray.available_resources().get("CPU", 0)) < sum(sizes) and time.monotonic() < deadline:
            time.sleep(0.1)
        if free < self.threads:
            raise InputError(
                f"An encoder takes {self.threads} of the Ray cluster's {sum(sizes):g} CPUs, and other jobs "
                f"leave {free:g} free. Wait for them, or add a node."
            )
        return min(fitting, int(free // self.threads))


@contextmanager
def connect(address: str, threads: int) -> Iterator[Pool]:
    """With 0 `threads`, each actor takes one CPU. What fails on the cluster is raised as an InputError.

    Meanwhile `sys.stdout` leads nowhere, since Ray prints each task's retry there.
    """
    if not (find_spec("ray") and find_spec("pyarrow")):
        raise InputError("--ray needs Ray Data. In a clone of altlas, run: pip install '.[ray]'")
    if address != "auto":
        _knock(address)
    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    import ray

    with Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere):
        try:
            _join(address)
            yield Pool(threads or 1)
        except ray.exceptions.RayError as error:
            raise InputError(_explained(error)) from error
        finally:
            ray.shutdown()


def _join(address: str) -> None:
    import ray

    try:
        with _muted():
            ray.init(address, log_to_driver=False, logging_level=logging.CRITICAL)
    except (OSError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
        raise InputError(
            f"Cannot join the Ray cluster at {address}: {_one_line(error).rstrip('.')}. Give the address "
            "that `ray start --head` printed, and run altlas on one of the cluster's nodes."
        ) from error


@contextmanager
def _muted() -> Iterator[None]:
    """Until it has joined, Ray's C++ core logs straight to standard output and error."""
    saved = {stream: os.dup(stream) for stream in (1, 2)}
    try:
        with Path(os.devnull).open("wb") as nowhere:
            for stream in saved:
                os.dup2(nowhere.fileno(), stream)
        yield
    finally:
        for stream, copy in saved.items():
            os.dup2(copy, stream)
            os.close(copy)


def _knock(address: str) -> None:
    parts = re.fullmatch(r"(\[[\da-fA-F:]+\]|[\w.-]+):(\d{1,5})", address, re.ASCII)
    if not parts or int(parts[2]) > 65535:
        raise InputError(
            f"--ray takes the head's HOST:PORT, such as 10.0.0.1:6379, or auto, and not {address!r}."
        )
    try:
        socket.create_connection((parts[1].strip("[]"), int(parts[2])), _CONNECT_SECONDS).close()
    except (OSError, UnicodeError) as error:
        raise InputError(
            f"No Ray cluster answers at {address} ({error}). Check the address, or run `ray start --head`."
        ) from error


class _NodeError(Exception):
    """An InputError on its way from a node."""


def _explained(error: Exception) -> str:
    """Of an actor that fails to start, Ray passes on only the text of the traceback."""
    if own := re.search(rf"{_NodeError.__name__}: (.*)", str(error)):
        return own[1]
    return (
        f"The Ray cluster failed: {str(error).strip().splitlines()[-1].rstrip('.')}. Each node needs this "
        "version of altlas, and 1.5 GB of memory for each encoder."
    )


def _one_line(error: Exception) -> str:
    return " ".join(str(error).split())


def _on_node(work: Callable[[], _Result]) -> _Result:
    try:
        return work()
    except InputError as error:
        raise _NodeError(f"On the Ray node {socket.gethostname()}: {_one_line(error)}") from None


class _Actor:
    def __init__(self, start: list[Any]) -> None:
        import ray

        os.environ["CUDA_VISIBLE_DEVICES"] = ""  # The actor has reserved no GPU.
        self._node = ray.get_runtime_context().get_node_id()
        self._work = _on_node(ray.get(start[0]))

    def __call__(self, block: Any) -> dict[str, list[Any]]:
        groups = [group for row in block.to_pylist() for group in pickle.loads(row["groups"])]
        results = [_on_node(partial(self._work, group)) for group in groups]
        return {"node": [self._node], "texts": [sum(map(len, groups))], "results": [pickle.dumps(results)]}
