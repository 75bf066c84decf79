"""A real Ray cluster on this machine's loopback, for tests and benchmarks."""

import contextlib
import os
from collections.abc import Iterator
from typing import Any
from unittest import mock

import psutil

from drillyard.sweep.cluster import QUIET, private_cluster_variables

OBJECT_STORE_BYTES = 500_000_000


class LoopbackCluster:
    """`ray start` cannot join a head that keeps to loopback, so the nodes come from Ray's test cluster."""

    def __init__(self) -> None:
        from ray.cluster_utils import Cluster

        self._cluster = Cluster(shutdown_at_exit=False)
        self.nodes: list[Any] = []

    @property
    def address(self) -> str:
        return self._cluster.address

    def add_node(self) -> Any:
        """A node with a core of its own. The first is the head."""
        cores = sorted(os.sched_getaffinity(0))
        own_core = cores[len(self.nodes) % len(cores)]
        os.sched_setaffinity(0, {own_core})  # The node's processes inherit it.
        try:
            node = self._cluster.add_node(
                num_cpus=1, object_store_memory=OBJECT_STORE_BYTES, include_dashboard=False
            )
        finally:
            os.sched_setaffinity(0, cores)
        self.nodes.append(node)
        return node

    def kill_node(self, node: Any) -> None:
        """As a power cut would: the node and all that it started, with no warning."""
        for _, process in node.live_processes():
            parent = psutil.Process(process.pid)
            for member in [parent, *parent.children(recursive=True)]:
                with contextlib.suppress(psutil.NoSuchProcess):
                    member.kill()
            process.wait()


@contextlib.contextmanager
def loopback_cluster() -> Iterator[LoopbackCluster]:
    """A cluster with no nodes yet. Those that are added are killed at the end."""
    with mock.patch.dict(os.environ, QUIET | private_cluster_variables()):
        cluster = LoopbackCluster()
        try:
            yield cluster
        finally:
            for node in reversed(cluster.nodes):
                cluster.kill_node(node)
