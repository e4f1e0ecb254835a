"""A real cluster of two nodes on this machine, which keeps to loopback."""

import os
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest import mock

from ray.cluster_utils import Cluster

from envs.cluster.connection import LOOPBACK, connected, starting_closed

# By default a node is given up only after about 20 s of silence.
QUICK_TO_NOTICE = {
    "health_check_initial_delay_ms": 0,
    "health_check_period_ms": 300,
    "health_check_failure_threshold": 3,
}


class TwoNodes:
    """The head has no CPU, so all work goes to the other node."""

    def __init__(self, home):
        self._home, self._cluster = home, Cluster()
        self._add(num_cpus=0, _system_config=QUICK_TO_NOTICE, no_monitor=True)
        self._worker = self._add(num_cpus=2)
        self.address, self.shutdown = self._cluster.address, self._cluster.shutdown

    def replace_worker_node(self):
        """Kill the worker node's processes with no warning, and start a new node."""
        import psutil  # Ray brings its own copy.

        (raylet,) = self._worker.all_processes["raylet"]
        children = psutil.Process(raylet.process.pid).children(recursive=True)
        self._cluster.remove_node(self._worker, allow_graceful=False)
        for child in children:  # They would go on answering for a while, unlike a lost machine.
            with suppress(psutil.NoSuchProcess):
                child.kill()
        self._worker = self._add(num_cpus=2)

    def _add(self, **given):
        with starting_closed(self._home) as options:
            return self._cluster.add_node(node_ip_address=LOOPBACK, **options, **given)


@contextmanager
def two_nodes():
    # Not under pytest's folder, whose paths are too long for Ray's sockets.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        variables = {"HOME": home, "RAY_TMPDIR": home}
        with mock.patch.dict(os.environ, variables):
            nodes = TwoNodes(Path(home))
            try:
                with connected(nodes.address):
                    yield nodes
            finally:
                nodes.shutdown()
