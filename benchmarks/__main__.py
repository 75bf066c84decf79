"""`python -m benchmarks [NAME...]` runs the named benchmarks, or all."""

import importlib
import sys

BENCHMARKS = {
    "simulator": "nav.simulator",
    "nav_training": "nav.training",
    "nav_limits": "nav.limits",
    "nav_commands": "nav.commands",
    "nav_nodes": "nav.nodes",
    "nav_seeds": "nav.seeds",
    "onnx": "nav.onnx_files",
    "gazebo": "nav.gazebo",
    "gazebo_transfer": "nav.gazebo_transfer",
    "pilot_barn": "pilot.barn",
    "pilot_worlds": "pilot.worlds",
    "pilot_people": "pilot.people",
    "pilot_command": "pilot.command",
    "pilot_nav2": "pilot.nav2",
    "pilot_replay": "pilot.replay",
    "gym_seeds": "gym.seeds",
    "gym_speed": "gym.speed",
    "gym_hopper": "gym.hopper",
    "algorithms": "algorithms",
    "sweep": "sweep",
    "dmp": "arms.dmp",
    "reach_training": "arms.reach_training",
    "reach_seeds": "arms.reach_seeds",
    "dmp_server": "arms.dmp_server",
    "valve": "arms.valve",
    "valve_seeds": "arms.valve_seeds",
    "valve_curves": "arms.valve_curves",
}

for name in sys.argv[1:] or BENCHMARKS:
    if name not in BENCHMARKS:
        sys.exit(f"There is no benchmark {name!r}; choose from {', '.join(BENCHMARKS)}.")
    importlib.import_module(f"benchmarks.{BENCHMARKS[name]}").main()
