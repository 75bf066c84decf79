"""What a system ROS 2, a robot and Docker need of us, as far as it can be checked without them."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from geometry_msgs.msg import Vector3
from packaging.requirements import Requirement
from packaging.version import Version

ROOT = Path(__file__).resolve().parents[4]


def pins(name, **platform):
    lines = (ROOT / "requirements" / name).read_text().splitlines()
    applying = (pin for pin in map(Requirement, lines) if not pin.marker or pin.marker.evaluate(platform))
    return {pin.name: Version(next(iter(pin.specifier)).version) for pin in applying}


def make(*words, **options):
    return subprocess.run(
        ["make", "-f", ROOT / "Makefile", *words], capture_output=True, text=True, **options
    )


def test_message_fields_are_checked_as_humble_checks_them():
    with pytest.raises(AssertionError):
        Vector3(x=1)


def test_the_venv_has_what_ros_2s_scripts_expect_of_the_system():
    assert {"lxml", "osrf-pycommon", "psutil"} <= set(pins("ros.txt"))


def test_qt_has_a_wheel_for_ubuntu_22_04_on_arm():
    pinned = pins("ros.txt", platform_machine="aarch64", python_version="3.10", python_full_version="3.10.12")
    assert pinned["pyside6-essentials"] < Version("6.8.1")  # Later ones need glibc 2.39.


def test_make_robot_builds_the_launch_files_and_no_test_code(tmp_path):
    (build,) = (
        line for line in make("--dry-run", "robot", cwd=ROOT).stdout.splitlines() if "colcon build" in line
    )
    selection = shlex.split(build.partition("colcon build")[2])
    command = [sys.executable, "-m", "colcon", "--log-base", tmp_path, "list", "--names-only", *selection]
    packages = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout.split()
    assert {"drillyard", "drillyard_bringup", "drillyard_msgs", "turtlebot3_dqn"} <= set(packages)
    assert "drillyard_system_tests" not in packages


def test_a_python_that_cannot_make_a_venv_is_named(tmp_path):
    (tmp_path / "ensurepip.py").write_text("raise ImportError")  # as on Ubuntu without the package
    environment = os.environ | {"ROS_DISTRO": "jazzy", "PYTHONPATH": str(tmp_path)}
    result = make("robot", cwd=tmp_path, env=environment)
    assert result.returncode and "apt-get install python3-venv" in result.stderr


def test_the_drive_container_uses_no_shared_memory_and_stops_as_on_ctrl_c():
    drive = yaml.safe_load((ROOT / "docker/compose.yaml").read_text())["services"]["drive"]
    assert "FASTDDS_BUILTIN_TRANSPORTS=UDPv4" in drive["environment"] and "ipc" not in drive
    image = (ROOT / "docker/Dockerfile").read_text()
    assert "STOPSIGNAL SIGINT" in image and 'ENTRYPOINT ["tini", "-g"' in image


def test_a_python_that_tensorflow_has_no_build_for_is_named(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.version_info = (3, 15, 0)")
    for name in ("requirements", "pyproject.toml"):
        (tmp_path / name).symlink_to(ROOT / name)
    result = make(
        "setup", f"PYTHON={sys.executable}", cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(tmp_path)}
    )
    assert result.returncode and "install Python 3.14" in result.stderr and not (tmp_path / ".venv").exists()
