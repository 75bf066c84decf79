import json
import math
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import drillyard
from drillyard.cli.replay import replay
from drillyard.core.errors import InputError
from drillyard.nav.bags import film, open_loop
from drillyard.nav.bags.readings import read
from drillyard.nav.bags.report import describe
from drillyard.nav.bags.storage import Bag
from drillyard.nav.robot.model import read_robot
from drillyard.nav.sim import canvas


def on(topic, messages, start=0.0, end=math.inf):
    return [message for message in messages if message.topic == topic and start <= message.arrival < end]


def causes(report):
    return [hold["cause"] for hold in report["holds"]]


def delayed(messages, topic, seconds):
    return [
        message._replace(arrival=message.arrival + seconds) if message.topic == topic else message
        for message in messages
        if message.topic != topic or message.arrival + seconds <= messages[-1].arrival
    ]


@pytest.fixture
def moments_of(survey_of, rover_file):
    def run(path):
        survey = survey_of(path)
        replay = open_loop.Replay(drillyard.load_pilot("burger", robot=rover_file), survey)
        with Bag(path) as bag:
            return list(replay.run(read(bag, survey.topics, "Replaying")))

    return run


@pytest.fixture
def run(tmp_path, monkeypatch):
    """The command, in the test's folder; it returns what was printed."""
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(replay, list(map(str, words)), catch_exceptions=False).stdout


def test_a_sound_robot_is_never_held_although_it_does_not_obey_the_pilot(rover_bag, recording, report_of):
    report = report_of(rover_bag)
    assert report["replayed_scans"] == len(on("/scan", recording))
    assert report["holds"] == report["notes"] == []
    assert report["lidar"]["shown_lag"] <= 0.3


def test_the_pilot_sets_off_along_the_robots_later_path(rover_bag, moments_of):
    while_it_stood = [moment for moment in moments_of(rover_bag) if 0.5 < moment.time < 1.5]
    assert all(moment.command.speed > 0.1 and not moment.velocity.any() for moment in while_it_stood)
    assert len(while_it_stood) == 5


def test_an_upside_down_lidar_shows_the_same_room(messages, rover_bag, bag_of, moments_of, report_of):
    turn = on("/tf_static", messages)[0].content.transforms[0].transform.rotation
    turn.x, turn.y, turn.z, turn.w = turn.w, turn.z, 0.0, 0.0  # after its yaw, half a turn about x
    for message in on("/scan", messages):
        message.content.ranges = message.content.ranges[::-1].copy()
    bag = bag_of(messages)
    assert moments_of(bag)[-1].scan.points == pytest.approx(moments_of(rover_bag)[-1].scan.points, abs=1e-4)
    assert "yaw 17°, upside down" in describe(report_of(bag))


@pytest.mark.parametrize(("topic", "cause"), [("/scan", "stale_scan"), ("/odom", "stale_odometry")])
def test_a_silent_stream_holds_the_robot_from_its_timeout(messages, bag_of, report_of, topic, cause):
    lost = {id(message) for message in on(topic, messages, 2.0, 3.6)}
    bag = bag_of(message for message in messages if id(message) not in lost)
    (hold,) = report_of(bag)["holds"]
    assert hold["cause"] == cause
    assert hold["start"] == pytest.approx(on(topic, messages, end=2.0)[-1].arrival + 0.5, abs=0.06)
    assert hold["start"] + hold["seconds"] == pytest.approx(on(topic, messages, 3.6)[0].arrival, abs=0.06)
    assert report_of(bag, settings={"sensor_timeout": 2})["holds"] == []


@pytest.mark.parametrize(("topic", "cause"), [("/scan", "late_scan"), ("/odom", "late_odometry")])
def test_a_late_stream_is_found_from_what_it_shows(messages, bag_of, report_of, topic, cause):
    report = report_of(bag_of(delayed(messages, topic, 1.0)))
    assert cause in causes(report)
    assert report["sensor_fault_share"] > 0.3


def test_a_dark_lidar_holds_for_as_many_scans(messages, bag_of, report_of):
    for message in on("/scan", messages, 2.0, 2.6):
        message.content.ranges[:] = 0
    report = report_of(bag_of(messages))
    assert causes(report) == ["blind"]
    assert report["sensor_fault_scans"] == report["holds"][0]["scans"] == 3


def test_unusable_scans_are_named(messages, bag_of, report_of):
    for message in on("/scan", messages, 2.0, 4.0):
        message.content.range_max = 0.0
    (hold,) = report_of(bag_of(messages))["holds"]
    assert "range_min" in hold["reason"]


def test_an_obstacle_is_no_sensor_fault(messages, bag_of, report_of):
    for message in on("/scan", messages, 2.0, 2.6):
        message.content.ranges[110:130] = 0.11
    report = report_of(bag_of(messages))
    assert causes(report)[0] == "obstacle"
    assert report["held_scans"] > report["sensor_fault_scans"] == 0


def test_without_odometry_only_the_scans_are_judged(messages, bag_of, report_of):
    on("/scan", messages)[10].content.ranges[:] = np.nan
    on("/scan", messages)[20].content.ranges[:] = 0.11
    report = report_of(bag_of(message for message in messages if message.topic != "/odom"))
    assert causes(report) == ["blind"]
    assert report["lidar"]["mount"] == pytest.approx([0.1, -0.05, 0.3])
    assert "no odometry" in describe(report)


def test_a_leap_of_the_recorders_clock_is_one_long_hold(messages, bag_of, report_of):
    year = 3e7
    leaped = [
        message._replace(arrival=message.arrival + year * (message.arrival > 3)) for message in messages
    ]
    assert report_of(bag_of(leaped))["held_seconds"] == pytest.approx(year, abs=1)


def test_only_the_next_seconds_are_read_ahead(rover_bag, survey_of, monkeypatch):
    monkeypatch.setattr(open_loop, "LOOK_AHEAD", 1.0)
    survey = survey_of(rover_bag)
    with Bag(rover_bag) as bag:
        readings = read(bag, survey.topics, "Replaying")
        first = next(open_loop.Replay(drillyard.load_pilot("burger"), survey).run(readings))
        assert next(readings).arrival < first.time + 1.1


def test_the_command_writes_a_robot_file_and_an_animation(run, rover_bag, pixels_of):
    Path("rover.gif").write_text("the user's own")
    words = ["--write-robot", "robots/mine.yaml", "--set", "radius=0.25", "--between", 1, 3, "--json"]
    report = json.loads(run(rover_bag, *words))
    assert read_robot(Path("robots/mine.yaml")).radius == 0.25
    assert (report["robot"], report["animation"]) == ("mine", "rover-2.gif")
    assert Path("rover.gif").read_text() == "the user's own"
    with Image.open("rover-2.gif") as animation:
        assert animation.n_frames == 10
        animation.seek(8)
        view = animation.convert("RGB").crop((0, 0, film.SIZE, film.SIZE))
    for color in (canvas.SCAN, canvas.ROBOT, film.RECORDED):
        assert pixels_of(view, color) > 20, color


def test_a_short_animation_keeps_the_holds(run, messages, bag_of, monkeypatch, pixels_of):
    monkeypatch.setattr(film, "MAX_FRAMES", 3)
    on("/scan", messages)[15].content.ranges[:] = 0
    assert "most of the view ahead is invalid" in run(bag_of(messages), "--out", "short.gif")
    is_held = []
    with Image.open("short.gif") as animation:
        for frame in range(animation.n_frames):
            animation.seek(frame)
            is_held.append(pixels_of(animation.convert("RGB"), film.HELD) > 50)
    assert is_held == [False, True, False]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--write-robot taken.yaml", "taken.yaml already exists"),
        ("--out film.mp4", "must end in .gif"),
        ("--set radius=0.2", "add --write-robot"),
        ("--write-robot new.yaml --set raduis=0.2", "radius"),
        ("--write-robot new.yaml --set radius=wide", "radius"),
        ("--write-robot new.yaml --pilot nowhere", "nowhere"),
        ("--write-robot new.yaml --between 50 60", "the scans are from 0.0 to 6.0 s"),
        ("--no-pictures --out film.gif", "--no-pictures"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(run, rover_bag, words, cause):
    Path("taken.yaml").write_text("the user's own")
    with pytest.raises(InputError, match=cause):
        run(rover_bag, *words.split())
    assert [file.read_text() for file in Path().iterdir()] == ["the user's own"]


def test_a_real_turtlebots_bag_in_three_formats(other_peoples_data, converted, report_of, tmp_path):
    bag = other_peoples_data / "bags/turtlebot3_lds01"
    outcomes = []
    for form in (bag, converted(bag, "as_mcap", "mcap"), converted(bag, "as_ros1.bag")):
        file = tmp_path / "turtle.yaml"
        file.unlink(missing_ok=True)
        report = report_of(form, robot="", robot_file=file)
        del report["bag"]
        outcomes.append((report, file.read_text()))
    assert outcomes[0] == outcomes[1] == outcomes[2]

    assert report["replayed_scans"] == 339
    assert report["sensor_fault_share"] < 0.01
    assert report["lidar"]["clock_offset"] / 86400 == pytest.approx(21, abs=0.5)
    assert "max_reverse_speed" in report["guessed"] and read_robot(file).max_reverse_speed == 0.099
    lidar = read_robot(file).lidar
    assert (lidar.beams, lidar.range, lidar.position) == (360, (0.12, 3.5), (-0.032, 0))
    assert (lidar.field_of_view, lidar.rate) == pytest.approx((math.tau, 5), abs=0.05)
    assert lidar.habits.no_return == ("zero",)
