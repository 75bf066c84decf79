"""`python -m benchmarks [NAME...]` runs the named benchmarks, or all."""

import importlib
import sys

BENCHMARKS = [
    "simulator",
    "nav_training",
    "nav_limits",
    "nav_commands",
    "nav_nodes",
    "nav_seeds",
    "gazebo",
    "gazebo_transfer",
    "sweep",
    "dmp",
    "reach_training",
    "reach_seeds",
    "dmp_server",
    "valve",
    "valve_seeds",
    "valve_curves",
]

for name in sys.argv[1:] or BENCHMARKS:
    if name not in BENCHMARKS:
        sys.exit(f"There is no benchmark {name!r}; choose from {', '.join(BENCHMARKS)}.")
    importlib.import_module(f"benchmarks.{name}").main()
