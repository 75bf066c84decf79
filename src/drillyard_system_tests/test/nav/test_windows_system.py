import drillyard_monitor  # noqa: F401, I001, which makes pydantic safe from Qt's import hook
import numpy as np
import pyqtgraph
import pytest
from PIL import Image
from rclpy.duration import Duration
from std_msgs.msg import Float32MultiArray

from drillyard.learn.tally import EndedEpisodes
from drillyard_monitor.action_panel import ActionPanel
from drillyard_monitor.curve_panel import COLORS
from drillyard_ros.display.feed import EpisodeFeed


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
    feed.add(np.zeros(2), np.zeros(2), 0, EndedEpisodes(rising, rising, rising, rising), len(rising))
    photograph(system, package, window, "curves")
    assert all(columns_with(system.folder / "window.png", color) > 300 for color in COLORS[:curves])


def test_the_action_graph_follows_upstreams_topic(system):
    actions = system.probe.create_publisher(Float32MultiArray, "get_action", 10)
    system.probe.create_timer(0.05, lambda: actions.publish(Float32MultiArray(data=[4.0, 12.5, 1.0])))
    photograph(system, "turtlebot3_dqn", "action_graph", "get_action")
    assert 30 < columns_with(system.folder / "window.png", COLORS[0]) < 460 / 5


def test_every_bar_is_named_after_its_turn_rate(system, monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    pyqtgraph.mkQApp()
    panel = ActionPanel(system.probe, actions=5)
    axis = panel.widget.getAxis("bottom")

    def names():
        panel.redraw()
        return [name for _, name in axis._tickLevels[0]]

    # An agent that names nothing, and takes a sixth action.
    actions = system.probe.create_publisher(Float32MultiArray, "get_action", 10)
    system.probe.create_timer(0.05, lambda: actions.publish(Float32MultiArray(data=[5.0, 0.0, 0.0])))
    system.probe.until("the action", lambda: panel.received)
    assert names() == [f"action\n{index}" for index in range(6)]

    rates = [1.2, 0.6, 0.0, -0.6, -1.2, 0.3]
    system.start("turtlebot3_dqn", "dqn_environment", sim="embedded", stage=1)
    system.start("turtlebot3_dqn", "dqn_agent", turn_rates=rates, preset="fast", robots=16)
    system.probe.until("the names", lambda: "straight" in names())
    assert names() == ["left\n1.2", "left\n0.6", "straight", "right\n0.6", "right\n1.2", "left\n0.3"]
