"""A sweep's throughput on a cluster of one node and of two, each with a core. It needs `. tools/env.sh`."""

import tempfile
from pathlib import Path

from benchmarks.harness import drillyard, show
from drillyard_system_tests.ray_cluster import loopback_cluster

TRIALS = 6


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, loopback_cluster() as cluster:
        (file := Path(folder, "seeds.yaml")).write_text(
            f"{{skill: nav, settings: {{stage: 3}}, seeds: {list(range(TRIALS))}}}"
        )
        seconds = []
        for _ in range(2):
            cluster.add_node()
            seconds.append(drillyard("sweep", file, "--address", cluster.address).seconds)
    rows = [[nodes, each, seconds[0] / each] for nodes, each in enumerate(seconds, start=1)]
    show(
        f"A sweep of {TRIALS} default runs on stage 3, from start to exit",
        ["Nodes", "Seconds", "Throughput"],
        rows,
    )
