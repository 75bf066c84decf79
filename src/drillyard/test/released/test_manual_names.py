"""Every name in the manuals still exists. What cannot be run here is looked up in the repository's files."""

import dataclasses
import os
import pkgutil
import re
import runpy
import sys
from pathlib import Path
from unittest import mock

import gymnasium
import pytest
import yaml

from drillyard.arm import load_arm

# Every command other than `drillyard` begins with one of these. None is run, for the reason given.
NOT_RUN = {
    "make": "it installs and builds; its targets are looked up",
    "python -m benchmarks": "they take minutes; their names are looked up",
    "ros2 launch drillyard_bringup": "it needs ROS 2; the files and their arguments are looked up",
    "ros2 run turtlebot3_dqn": "it needs ROS 2; the executables are looked up",
    "ros2 action send_goal": "it needs ROS 2; the types and their fields are looked up",
    "ros2 service call": "it needs ROS 2; the types and their fields are looked up",
    "docker compose": "it needs Docker; the services are looked up",
    ". tools/env.sh": "it changes a shell; the file is looked up",
    "source": "ROS 2's own script",
    "ros2 bag record": "ROS 2's own command",
    "ros2 param describe": "ROS 2's own command",
    "ros2 run nav2_map_server": "Nav2's own command",
    "ray start": "Ray's own command, for a cluster of machines",
    "tensorboard": "TensorBoard's own command, a server",
    "docker stop": "Docker's own command",
    "xacro": "xacro's own command",
    "pip install": "it installs from the network",
    "sudo apt-get install": "it installs from the network",
}
LAUNCH_TOOLS = [
    "ament_index_python.packages",
    "launch",
    "launch.actions",
    "launch.event_handlers",
    "launch.launch_description_sources",
    "launch.utilities",
    "launch_ros.actions",
    "launch_ros.parameter_descriptions",
]
REPLACED_FILES = {"src/drillyard/drillyard/nav/policies/general.npz"}  # The changelog has the upgrade step.
FILE_NAMES = {"drillyard.json"}  # They only look like Python names.
NEEDS_SB3 = "drillyard.sb3"  # The adapter's own tests import it.


def find_all(pattern, pages):
    """The distinct matches in the manuals. A pattern that finds nothing would test nothing."""
    found = {match for page in pages for match in re.findall(pattern, page.text)}
    assert found, pattern
    return sorted(found)


def arguments_of(program, commands):
    """The further words of each command that begins with these."""
    start = tuple(program.split())
    found = [words[len(start) :] for words in commands if words[: len(start)] == start]
    assert found, program
    return found


def launch_arguments(file):
    """The names that a launch file declares, found by running it with stand-ins for ROS 2's launch tools."""
    tools = {name: mock.MagicMock() for name in LAUNCH_TOOLS}
    with mock.patch.dict(sys.modules, tools):
        for name in [name for name in sys.modules if name.startswith("drillyard_bringup")]:
            del sys.modules[name]
        runpy.run_path(str(file))["generate_launch_description"]()
    return {call.args[0] for call in tools["launch.actions"].DeclareLaunchArgument.call_args_list}


def test_every_command_is_run_or_has_a_reason_not_to_be(commands):
    others = [" ".join(words) for words in commands if words[0] != "drillyard"]
    assert [line for line in others if not line.startswith(tuple(NOT_RUN))] == []
    assert [start for start in NOT_RUN if not any(line.startswith(start) for line in others)] == []
    assert len(commands) - len(others) >= 25


def test_every_option_belongs_to_a_command(cli, pages):
    programs = [
        "train nav",
        "train pilot",
        "train reach",
        "train valve",
        "train gym",
        "eval",
        "report",
        "export",
        "replay",
        "sweep",
        "plan",
    ]
    helps = " ".join(cli.run(*program.split(), "--help").stdout for program in programs)
    offered = {*re.findall(r"--[a-z-]+", helps), "--show-args"}  # The last is `ros2 launch`'s.
    assert set(find_all(r"`(?:… )?(--[a-z-]+)", pages)) <= offered


def test_every_dotted_name_imports(pages):
    # The examples of extensions name modules that they add, and have a test of their own.
    pages = [dataclasses.replace(page, text=page.text.partition("## Extending it")[0]) for page in pages]
    for name in find_all(r"(?<![\w./])drillyard(?:\.\w+)+", pages):
        if name not in FILE_NAMES and not name.startswith(NEEDS_SB3):
            pkgutil.resolve_name(name)


@pytest.mark.parametrize(
    "name",
    [
        "drillyard.arm.Arm",
        "drillyard.dmp.DMP.save",
        "drillyard.dmp.DMP.load",
        "drillyard.dmp.NoPlanError",
        "drillyard.nav.rewards.Step",
    ],
)
def test_a_name_that_is_shown_without_its_module_imports(name):
    assert callable(pkgutil.resolve_name(name))


def test_an_arm_has_its_listed_methods_and_fields(pages):
    names = set(find_all(r"`Arm\.(\w+)`", pages))
    for page in pages:
        if page.path == "docs/arms.md":
            tables = page.section("Methods of `Arm`") + page.section("Limits")
            for first_cell in re.findall(r"^\| (`.*?) \|", tables, re.MULTILINE):
                names |= set(re.findall(r"`(\w+)`", first_cell))
    assert len(names) >= 15
    arm = load_arm("panda")
    assert [name for name in sorted(names) if not hasattr(arm, name)] == []


def test_every_gymnasium_environment_steps(pages, monkeypatch):
    monkeypatch.setattr("drillyard.nav.pilot.scenario.WORLDS", {})
    for name in find_all(r"drillyard/\w+-v\d+", pages):
        with gymnasium.make(name) as env:
            env.reset(seed=0)
            observation, *_ = env.step(env.action_space.sample())
            assert observation in env.observation_space


def test_every_linked_or_named_file_exists(pages, repository):
    paths = set(find_all(r"(?<![\w./-])(?:src|config|tools|docker|requirements|\.ci)/[\w./-]*", pages))
    paths |= {f"src/drillyard/{path}" for path in find_all(r"`(drillyard/[a-z_/.]+)`", pages)}
    paths |= {f"launch/{name}" for name in find_all(r"\w+\.launch\.py", pages)}
    for page in pages:
        for link in re.findall(r"\]\((?!https?:)([^)#]+)", page.text):
            paths.add(os.path.normpath(Path(page.path).parent / link))
    paths -= REPLACED_FILES
    assert [path for path in sorted(paths) if not (repository / path.rstrip(".")).exists()] == []


def test_every_environment_variable_is_read(pages, repository):
    files = [*repository.glob("src/*/*/**/*.py"), repository / "src/conftest.py"]
    code = "".join(file.read_text() for file in files if "test" not in file.relative_to(repository).parts)
    assert [name for name in find_all(r"DRILLYARD_[A-Z_]+", pages) if f'"{name}"' not in code] == []


def test_every_make_target_exists(commands, repository):
    targets = re.findall(r"^(\w+):(?!=)", (repository / "Makefile").read_text(), re.MULTILINE)
    assert {target for target, *_ in arguments_of("make", commands)} <= set(targets)


def test_every_benchmark_exists(commands, pages, repository):
    listing = (repository / "benchmarks/__main__.py").read_text()
    modules = dict(re.findall(r'"(\w+)": "([\w.]+)"', listing))
    names = {name for words in arguments_of("python -m benchmarks", commands) for name in words} - {"NAME"}
    assert names <= set(modules)
    for module in [*(modules[name] for name in names), *find_all(r"python -m benchmarks\.([\w.]+)", pages)]:
        assert (repository / "benchmarks" / f"{module.replace('.', '/')}.py").exists()


def test_every_launch_file_takes_the_arguments_shown(commands, repository, monkeypatch):
    monkeypatch.syspath_prepend(repository / "src/drillyard_bringup")
    declared = {file.name: launch_arguments(file) for file in repository.glob("launch/*.launch.py")}
    assert {f"turtlebot3_dqn_stage{stage}.launch.py" for stage in (1, 2, 3, 4)} <= set(declared)
    declared["nav2.launch.py"] |= {"map", "params_file", "use_sim_time"}  # It passes them on to Nav2.
    for file, *assignments in arguments_of("ros2 launch drillyard_bringup", commands):
        assert {assignment.partition(":=")[0] for assignment in assignments} <= declared[file], file
    for file, names in declared.items():
        assert {"namespace", "windows", "params_file"} <= names or file == "nav2.launch.py", file
    assert {"sim", "gui"} <= declared["train.launch.py"] & declared["test.launch.py"]
    assert "lidar_mount" in declared["drive.launch.py"]


def test_every_node_is_an_executable(pages, repository):
    executables = set()
    for setup in repository.glob("src/*/setup.py"):
        for name, module, function in re.findall(r'"(\w+) = ([\w.]+):(\w+)"', setup.read_text()):
            source = (setup.parent / f"{module.replace('.', '/')}.py").read_text()
            assert re.search(rf"^(def )?{function}\b", source, re.MULTILINE), f"{module}:{function}"
            executables.add((setup.parent.name, name))
    assert set(find_all(r"(?:`|ros2 run )(turtlebot3_dqn|drillyard_\w+) (\w+)", pages)) <= executables
    unqualified = find_all(
        r"`(dqn_\w+|\w+_graph|dmp_server|reach_(?:trainer|policy|arm)|valve_(?:sim|agent))`", pages
    )
    assert set(unqualified) <= {name for _, name in executables}


def test_every_request_has_its_type_and_fields(commands, repository):
    requests = arguments_of("ros2 action send_goal", commands) + arguments_of("ros2 service call", commands)
    for *_, interface, values in requests:
        _, kind, _ = interface.split("/")
        request = (repository / "src" / f"{interface}.{kind}").read_text().partition("\n---")[0]
        fields = re.findall(r"^[^#\s]+ +(\w+)", request, re.MULTILINE)
        assert set(yaml.safe_load(values)) <= set(fields), interface


def test_every_compose_service_exists(commands, repository):
    for _, file, *_, service in arguments_of("docker compose", commands):
        assert service in yaml.safe_load((repository / file).read_text())["services"]
