import copy
import itertools

import pytest
import yaml
from rosbags.convert.converter import convert

from drillyard.nav.bags.job import ReplayRequest, replay_bag
from drillyard.nav.bags.simulated import simulated_messages, write_bag
from drillyard.nav.bags.storage import Bag, ros2_types
from drillyard.nav.bags.survey import Survey
from drillyard.nav.bags.topics import Topics, find_topics

ROVER = {
    "radius": 0.2,
    "max_speed": 0.6,
    "max_turn_rate": 1.5,
    "max_acceleration": 0.8,
    "max_turn_acceleration": 2.5,
    "lidar": {
        "position": [0.1, -0.05],
        "yaw": 0.3,
        "height": 0.25,
        "field_of_view": 4.712,
        "beams": 271,
        "range": [0.1, 10],
        "rate": 5,
    },
}


@pytest.fixture(scope="session")
def rover_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("robots") / "rover.yaml"
    path.write_text(yaml.safe_dump(ROVER))
    return str(path)


@pytest.fixture(scope="session")
def recording(rover_file):
    """6 s of a rover that obeys after 0.1 s. It stands, drives from 1.5 s to 3 s, and reverses from 4.5 s."""
    return list(simulated_messages(rover_file, seconds=6, delay=0.1))


@pytest.fixture
def messages(recording):
    """A copy, for a test to spoil."""
    return copy.deepcopy(recording)


@pytest.fixture(scope="session")
def rover_bag(recording, tmp_path_factory):
    return write_bag(tmp_path_factory.mktemp("bags") / "rover", recording)


@pytest.fixture
def bag_of(tmp_path):
    numbers = itertools.count()

    def write(messages):
        in_order = sorted(messages, key=lambda message: message.arrival)
        return write_bag(tmp_path / f"bag{next(numbers)}", in_order)

    return write


@pytest.fixture
def converted(tmp_path):
    """The same bag in another format, by the library's own converter."""

    def write(bag, name, storage="sqlite3", compression=None, mode="file"):
        convert([bag], tmp_path / name, storage, 9, compression, mode, ros2_types(), None, (), (), (), ())
        return tmp_path / name

    return write


@pytest.fixture
def survey_of():
    def survey(path, **chosen):
        with Bag(path) as bag:
            return Survey(bag, find_topics(bag, Topics(**chosen)))

    return survey


@pytest.fixture
def report_of(rover_file):
    def replay(bag, robot=rover_file, **request):
        return replay_bag(ReplayRequest(bag, robot=robot, **request))

    return replay
