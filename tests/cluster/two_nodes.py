"""A real Ray cluster of two nodes with one CPU each, which never leaves loopback."""

import os
import secrets
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress

import psutil

# The head's API server asks the clouds' metadata addresses where it runs, even with the dashboard and usage
# statistics off. Ray Data does without it.
NODES = """
import sys
from unittest.mock import patch
from ray._private.node import Node
from ray.cluster_utils import Cluster

cluster = Cluster()
with patch.object(Node, "start_api_server"):
    for _ in range(2):
        cluster.add_node(num_cpus=1, node_ip_address="127.0.0.1", no_monitor=True, include_log_monitor=False)
print(cluster.address, flush=True)
sys.stdin.read()
"""


@contextmanager
def two_nodes():
    """Gives the address, and the environment with which to join."""
    joining = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex()}
    # Not pytest's folder: Ray's sockets need a short path.
    with tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as folder:
        environment = {
            **os.environ,
            **joining,
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # No search for a public address.
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_TMPDIR": folder,
            "RAY_worker_niceness": "0",  # Or any other job on the machine starves the actors.
        }
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([sys.executable, "-c", NODES], env=environment, cwd=folder, **pipes) as nodes:
            try:
                address = nodes.stdout.readline().strip()
                assert address.startswith("127.0.0.1:"), address
                yield address, joining
            finally:
                parent = psutil.Process(nodes.pid)
                for process in [parent, *parent.children(recursive=True)]:
                    with suppress(psutil.NoSuchProcess):
                        process.kill()
