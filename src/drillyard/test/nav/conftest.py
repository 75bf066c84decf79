import os
from pathlib import Path

import numpy as np
import pytest
import yaml
from PIL import Image
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from drillyard.envs.episodes import EpisodeStream, Purpose, StreamPosition
from drillyard.nav.settings import NavSettings
from drillyard.nav.sim.embedded import EmbeddedSimulator
from drillyard.nav.task.scenario import load_scenario


@pytest.fixture(scope="session")
def manual_policy():
    """The file of a policy of the manual's task, trained in random rooms."""
    return Path(__file__).parents[1] / "manual_policy.npz"


@pytest.fixture
def world_of(tmp_path):
    """The scenario of a world file with this content."""

    def load(content, **settings):
        (tmp_path / "world.yaml").write_text(yaml.safe_dump(content))
        return load_scenario(NavSettings(world=str(tmp_path / "world.yaml"), **settings))

    return load


@pytest.fixture
def map_of(world_of, tmp_path):
    """The scenario of a map with these pixels, at 5 cm."""

    def load(pixels, image="map.pgm", **about):
        Image.fromarray(pixels).save(tmp_path / image)
        return world_of({"image": image, "resolution": 0.05, "origin": [0, 0, 0], **about})

    return load


@pytest.fixture
def two_rooms():
    """6 x 3 m, with a wall at x = 3 whose door is at the top. Row 0 of an image is its top."""
    pixels = np.zeros((60, 120), np.uint8)
    pixels[2:-2, 2:-2] = 254
    pixels[20:, 59:61] = 0
    return pixels


@pytest.fixture
def episodes_of():
    def take(scenario, count=1, seed=0, purpose=Purpose.EVALUATION):
        draw = scenario.for_seed(seed, purpose).episode_source(purpose)
        return EpisodeStream(draw, StreamPosition(seed, purpose)).take(count)

    return take


@pytest.fixture
def simulator_of():
    def embedded(scenario, count=1):
        settings = scenario.settings
        return EmbeddedSimulator(scenario.worlds, settings.robot_model, settings.beams, count)

    return embedded


@pytest.fixture(scope="session")
def other_peoples_data():
    if "DRILLYARD_TEST_DATA" not in os.environ:
        pytest.skip("DRILLYARD_TEST_DATA does not name a folder with bags and maps")
    return Path(os.environ["DRILLYARD_TEST_DATA"])


@pytest.fixture(scope="session")
def lds01_recording(other_peoples_data):
    """A real TurtleBot3's scans and odometry, as (seconds at arrival, topic, message)."""
    bag, types = other_peoples_data / "bags/turtlebot3_lds01", get_typestore(Stores.ROS2_HUMBLE)
    with AnyReader([bag], default_typestore=types) as reader:
        wanted = [connection for connection in reader.connections if connection.topic in ("/scan", "/odom")]
        return [
            (time / 1e9, connection.topic, reader.deserialize(data, connection.msgtype))
            for connection, time, data in reader.messages(wanted)
        ]
