"""A plan through dmp_server, from sending the goal to holding the trajectory. It needs `make ros`."""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.arms.dmp import arc, cloud, peer_rollout
from benchmarks.harness import ROOT, call, command, show

# The points in each goal's cloud.
CLOUDS = (500, 30_000, 300_000)
REPEATS = 7


def round_trips() -> list[float]:
    """The median seconds for each of `CLOUDS`."""
    from drillyard_msgs.action import PlanMotion
    from drillyard_msgs.srv import LearnMotion
    from nav_msgs.msg import Path as PathMessage

    from drillyard_system_tests.checks.dmp import cloud_of, poses_of
    from drillyard_system_tests.goals import Asker
    from drillyard_system_tests.system import open_system

    with tempfile.TemporaryDirectory() as folder, open_system(Path(folder)) as system:
        system.start("drillyard_dmp", "dmp_server")
        shown = PathMessage(poses=poses_of(*arc(1000, 4.0)))
        system.probe.ask(LearnMotion, "learn_motion", name="arc", demonstrations=[shown])
        asker = Asker(system.probe, PlanMotion, "plan_motion")
        seconds = []
        for message in [cloud_of(cloud(count)) for count in CLOUDS] * REPEATS:
            began = time.perf_counter()
            result = asker.result(name="arc", from_demonstrated_start=True, clouds=[message])
            seconds.append(time.perf_counter() - began)
            if result.code != result.PLANNED:
                sys.exit(result.reason)
    return np.median(np.reshape(seconds, (REPEATS, -1)), axis=0).tolist()


def main() -> None:
    if not (ROOT / "install").exists():
        sys.exit("The workspace is not built; `make ros` builds it.")
    peer = call(peer_rollout, peer=True, cores=1).result
    script = '. "$0" && python -m benchmarks.harness benchmarks.arms.dmp_server round_trips "[]"'
    seconds = command(["bash", "-c", script, ROOT / "tools/env.sh"], cores=1).result
    show(
        "A default plan for the Panda through a warm dmp_server; it and its client share one core",
        ["cloud points", "seconds", "peer's rollouts", "times the first"],
        [[count, each, each / peer, each / seconds[0]] for count, each in zip(CLOUDS, seconds, strict=True)],
    )


if __name__ == "__main__":
    main()
