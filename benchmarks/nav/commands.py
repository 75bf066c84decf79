"""Each navigation command from start to exit, at its usual size and at ten times that."""

import tempfile
from pathlib import Path

from benchmarks import inputs
from benchmarks.harness import drillyard, show

STEPS = 1_000_000


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, run = Path(name), Path(name, "run")

        def train(**settings: object) -> list:
            pairs = ({"steps": STEPS} | settings).items()
            return ["train", "nav", *(word for key, value in pairs for word in ("--set", f"{key}={value}"))]

        rows = []
        for title, words, env in [
            ("`--help`", ["--help"], {}),
            ("`train`, a million steps", [*train(), "--out", run], {}),
            ("The same, with nothing compiled yet", train(), {"NUMBA_CACHE_DIR": str(folder / "cache")}),
            ("Ten times the robots", train(robots=10_240), {}),
            ("Ten times the beams", train(beams=480), {}),
            ("Ten times the obstacles", train(world=inputs.crowded_world(folder, 130)), {}),
            ("Ten times the replay", train(replay_memory=3_000_000), {}),
            ("A 10 x 10 m map", train(world=inputs.flat_map(folder, 10)), {}),
            ("`eval`, 1,000 episodes", ["eval", run], {}),
            ("`eval`, 10,000 episodes", ["eval", run, "--episodes", 10_000], {}),
            ("`report`", ["report", run], {}),
            ("`export`", ["export", run, "model.keras"], {}),
        ]:
            measured = drillyard(*words, env=env)
            rows.append([title, measured.seconds, measured.megabytes])
    show("Navigation's commands", ["", "Seconds", "Peak MB"], rows)
