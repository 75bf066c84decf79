"""The valve's training, against the time that a real arm would take for the same moves."""

from benchmarks.harness import drillyard, show


def main() -> None:
    from drillyard.valve.env import ValveEnv
    from drillyard.valve.rig import TICK

    move_seconds, rows = ValveEnv().task.rig.stroke_ticks * TICK, []
    for episodes in (50, 500):
        run = drillyard("train", "valve", "--set", f"max_episodes={episodes}", "--json", cores=1)
        steps, loop = run.result["training_steps"], run.result["training_seconds"]
        real = steps * move_seconds
        rows.append([episodes, steps, real, loop, real / loop, run.seconds, real / run.seconds])
    show(
        "`drillyard train valve` on one core; validation and evaluation count as cost, not as simulated time",
        ["episodes", "moves", "simulated s", "training s", "× real time", "command s", "× real time"],
        rows,
    )


if __name__ == "__main__":
    main()
