"""A simulation is seen from the user's other terminals, and never by a robot."""

import contextlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest
from ament_index_python.packages import get_package_prefix
from sensor_msgs.msg import LaserScan

from drillyard.core.errors import InputError
from drillyard_ros.process.confinement import (
    keep_discovery_local,
    require_confinable,
    should_stay_local,
    why_unseen,
)

PC, ROBOT = "192.0.2.1", "192.0.2.2"  # each exists only in a network namespace of the test's own
# An ordinary node. It prints the other nodes' names a while after it has met the awaited ones.
OBSERVER = """
import sys, time, rclpy

rclpy.init(args=[])
name, *awaited = sys.argv[1:]
node = rclpy.create_node(name)
while not set(awaited) <= set(node.get_node_names()):
    time.sleep(0.05)
print("met", flush=True)
sys.stdin.readline()
print(*sorted(set(node.get_node_names()) - {name}), flush=True)
sys.stdin.readline()
"""
PROFILE_WITH_A_PEER = f"""<profiles><participant profile_name="mine" is_default_profile="true"><rtps><builtin>
<initialPeersList><locator><udpv4><address>{ROBOT}</address></udpv4></locator></initialPeersList>
</builtin></rtps></participant></profiles>"""


def plain_environment():
    """That of a terminal in which the user has set nothing."""
    ours = ("FASTDDS", "FASTRTPS", "ROS_AUTOMATIC", "ROS_LOCALHOST", "CYCLONEDDS", "ZENOH", "DRILLYARD_DISC")
    return {name: value for name, value in os.environ.items() if not name.startswith(ours)}


@pytest.fixture
def start_on(tmp_path):
    """Starts a command on PC or ROBOT: two network namespaces that are joined to each other and to nothing else."""
    if subprocess.run(["unshare", "--net", "true"], capture_output=True).returncode:
        pytest.skip("this user may not make network namespaces")
    with contextlib.ExitStack() as stack:

        def start(*words, **variables):
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            process = subprocess.Popen(words, env=plain_environment() | variables, cwd=tmp_path, **pipes)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        def start_on(host, *words, **variables):
            return start("nsenter", "--net", "--target", str(hosts[host].pid), *words, **variables)

        hosts = {host: start("unshare", "--net", "sh", "-c", "echo; exec cat") for host in (PC, ROBOT)}
        for holder in hosts.values():
            holder.stdout.readline()
        cable = f"ip link add name lan type veth peer name lan netns {hosts[ROBOT].pid}"
        assert start_on(PC, *cable.split()).wait() == 0
        for host in hosts:
            script = f"ip link set lo up && ip address add {host}/24 dev lan && ip link set lan up"
            script += " && ip route add default dev lan"
            assert start_on(host, "sh", "-c", script).wait() == 0
        while "UP" not in start_on(PC, "ip", "-brief", "link", "show", "lan").stdout.read().split():
            time.sleep(0.05)
        yield start_on


@pytest.mark.timeout(90)
def test_a_terminal_sees_the_simulation_and_a_robot_that_names_this_host_does_not(start_on, tmp_path):
    (tmp_path / "mine.xml").write_text(PROFILE_WITH_A_PEER)
    simulator = Path(get_package_prefix("drillyard_sim"), "lib/drillyard_sim/simulator")
    start_on(PC, simulator, FASTDDS_DEFAULT_PROFILES_FILE="mine.xml", ROS_STATIC_PEERS=ROBOT)
    observer = [sys.executable, "-c", OBSERVER]
    terminal = start_on(PC, *observer, "terminal", "simulator", "robot")
    # No shared memory, which the two namespaces have in common and two hosts have not.
    robot = start_on(
        ROBOT, *observer, "robot", "terminal", ROS_STATIC_PEERS=PC, FASTDDS_BUILTIN_TRANSPORTS="UDPv4"
    )
    assert terminal.stdout.readline() == robot.stdout.readline() == "met\n"
    time.sleep(3.5)  # The robot announces itself every 3 s.
    print(file=robot.stdin, flush=True)
    assert robot.stdout.readline().split() == ["terminal"]


def test_a_simulator_refuses_to_share_its_topics_with_a_robot_on_this_host(system):
    system.probe.create_publisher(LaserScan, "scan", 1)
    simulator = system.start("drillyard_sim", "simulator", stage=1)
    assert simulator.wait(30) == 2 and "the node probe publishes scan too" in simulator.log


@pytest.fixture
def environment(monkeypatch):
    monkeypatch.setattr(os, "environ", plain_environment())
    return os.environ


@pytest.mark.parametrize("distro", ["humble", "jazzy"])
def test_fast_dds_2_gets_the_profile_by_the_only_name_that_it_reads(environment, distro):
    environment.update(ROS_DISTRO=distro, FASTRTPS_DEFAULT_PROFILES_FILE="mine.xml", ROS_LOCALHOST_ONLY="1")
    environment.pop("RMW_IMPLEMENTATION", None)
    keep_discovery_local()
    assert "drillyard" in Path(environment["FASTRTPS_DEFAULT_PROFILES_FILE"]).read_text()
    assert "ROS_LOCALHOST_ONLY" not in environment  # It would hide the node from Humble's other terminals.


def test_the_users_ways_to_a_robot_are_replaced_for_cyclone_and_zenoh(environment):
    environment["CYCLONEDDS_URI"] = f'<Discovery><Peers><Peer address="{ROBOT}"/></Peers></Discovery>'
    environment["ZENOH_CONFIG_OVERRIDE"] = f"connect/endpoints={json.dumps([f'tcp/{ROBOT}:7447'])}"
    environment["ROS_DOMAIN_ID"] = "30"
    keep_discovery_local()
    assert not any(ROBOT in value for value in environment.values())
    assert '"127.0.0.1:14910"' in environment["CYCLONEDDS_URI"]  # 7410 + 250 x 30
    assert "connect: { endpoints: [] }" in Path(environment["ZENOH_SESSION_CONFIG_URI"]).read_text()


def test_what_is_not_known_to_be_safe_stays_local_or_is_refused(environment):
    assert should_stay_local(is_simulation=True) and not should_stay_local(is_simulation=False)
    for choice in ("local", "", "Local"):
        environment["DRILLYARD_DISCOVERY"] = choice
        assert should_stay_local(is_simulation=False)
    with pytest.raises(InputError, match="rmw_connextdds cannot be kept"):
        require_confinable("rmw_connextdds")


def test_env_sh_lets_a_zenoh_terminal_see_simulations(environment):
    environment["RMW_IMPLEMENTATION"] = "rmw_zenoh_cpp"
    assert "ZENOH_CONFIG_OVERRIDE" in why_unseen()
    script = Path(__file__).resolve().parents[4] / "tools/env.sh"
    command = ["bash", "-c", '. "$0"; printenv ZENOH_CONFIG_OVERRIDE', script]
    override = subprocess.run(command, env=environment, capture_output=True, text=True).stdout.strip()
    environment["ZENOH_CONFIG_OVERRIDE"] = override
    assert not why_unseen()
    keep_discovery_local()
    session = Path(environment["ZENOH_SESSION_CONFIG_URI"]).read_text()
    for setting in override.split(";"):
        assert setting.removeprefix("scouting/multicast/").replace("=", ": ") in session


def test_the_profile_for_containers_lacks_only_shared_memory(environment):
    def profile():
        keep_discovery_local()
        return list(
            filter(
                str.strip,
                ElementTree.parse(environment["FASTDDS_DEFAULT_PROFILES_FILE"]).getroot().itertext(),
            )
        )

    usual = profile()
    environment["FASTDDS_BUILTIN_TRANSPORTS"] = "UDPv4"
    assert profile() == [value for value in usual if value not in ("SHM", "drillyard_shared_memory")] != usual
