import numpy as np
import pytest
from PIL import Image
from rclpy.duration import Duration
from std_msgs.msg import Float32MultiArray

from drillyard.learn.loop import Episodes
from drillyard_monitor.curve_panel import COLORS
from drillyard_ros.feed import EpisodeFeed


def photograph(system, package, window, topic):
    node = system.start(package, window, screenshot="window.png")
    node.wait_for_log("The window is open")
    (publisher,) = (known for known in system.probe.publishers if known.topic_name.endswith(topic))
    system.probe.until("the window to listen", publisher.get_subscription_count)
    publisher.wait_for_all_acked(Duration(seconds=20))
    system.probe.pause(1.5)
    assert node.interrupt() == 0


def columns_with(picture, color):
    """How many columns of pixels hold this colour."""
    pixels = np.asarray(Image.open(picture).convert("RGB"), int)
    return (np.abs(pixels - list(bytes.fromhex(color[1:]))).sum(axis=2) < 30).any(axis=0).sum()


@pytest.mark.parametrize(
    ("package", "window", "curves"),
    [("turtlebot3_dqn", "result_graph", 2), ("drillyard_monitor", "dashboard", 3)],
)
def test_a_window_opened_late_shows_100_000_episodes(system, package, window, curves):
    feed, rising = EpisodeFeed(system.probe), np.linspace(0, 1, 100_000)
    feed.add(np.zeros(2), np.zeros(2), 0, Episodes(rising, rising, rising, rising), len(rising))
    photograph(system, package, window, "curves")
    assert all(columns_with(system.folder / "window.png", color) > 300 for color in COLORS[:curves])


def test_the_action_graph_follows_upstreams_topic(system):
    actions = system.probe.create_publisher(Float32MultiArray, "get_action", 10)
    system.probe.create_timer(0.05, lambda: actions.publish(Float32MultiArray(data=[4.0, 12.5, 1.0])))
    photograph(system, "turtlebot3_dqn", "action_graph", "get_action")
    assert 30 < columns_with(system.folder / "window.png", COLORS[0]) < 460 / 5
