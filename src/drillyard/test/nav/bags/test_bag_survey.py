import math

import numpy as np
import pytest
import yaml

from drillyard.core.errors import InputError
from drillyard.nav.bags.robot_file import Draft
from drillyard.nav.bags.simulated import make, simulated_messages
from drillyard.nav.bags.storage import TF_TYPE, Message
from drillyard.nav.robot.model import find_robot, read_robot


def on(topic, messages):
    return [message for message in messages if message.topic == topic]


def without(topic, messages):
    return [message for message in messages if message.topic != topic]


def renamed(messages, topic):
    return [message._replace(topic=topic) for message in messages]


@pytest.mark.parametrize("delay", [0.0, 0.3])
def test_the_robot_file_recovers_the_simulated_robot(rover_file, bag_of, survey_of, tmp_path, delay):
    survey = survey_of(bag_of(simulated_messages(rover_file, seconds=11, delay=delay)))
    draft = Draft(survey, {})
    (tmp_path / "found.yaml").write_text(draft.text())
    found = read_robot(tmp_path / "found.yaml")
    true = find_robot(rover_file)
    assert found.lidar == true.lidar
    assert (found.max_speed, found.max_reverse_speed) == pytest.approx((0.6, 0.6), rel=0.02)
    assert found.max_turn_rate == pytest.approx(1.5, rel=0.02)
    assert found.accelerations == pytest.approx(true.accelerations, rel=0.15)
    assert survey.response.delay == pytest.approx(delay, abs=0.05)
    assert draft.guessed == ["radius", "period"]
    assert ("Drive with reaction_time 0.5" in draft.text()) == bool(delay)


def test_commands_beyond_the_robots_reach_show_its_limit(messages, bag_of, survey_of):
    for message in on("/cmd_vel", messages):
        message.content.linear.x *= 5
    draft = Draft(survey_of(bag_of(messages)), {})
    assert "when commands asked for more" in draft.entries["max_speed"].remark
    assert draft.robot.max_speed == pytest.approx(0.6, rel=0.02)
    assert draft.robot.max_acceleration == pytest.approx(0.8, rel=0.15)


def test_commands_that_the_robot_did_not_obey_measure_nothing(messages, bag_of, survey_of):
    for message in on("/cmd_vel", messages):
        message.content.linear.x *= -1
    survey = survey_of(bag_of(messages))
    assert np.isnan(survey.response).all()
    assert "max_acceleration" in Draft(survey, {}).guessed


def test_stamped_commands_count_as_plain_ones(messages, rover_bag, bag_of, survey_of):
    header = on("/odom", messages)[0].content.header
    stamped = [
        message._replace(content=make("geometry_msgs/msg/TwistStamped", header, message.content))
        for message in on("/cmd_vel", messages)
    ]
    survey = survey_of(bag_of(without("/cmd_vel", messages) + stamped))
    assert survey.response[:2] == survey_of(rover_bag).response[:2]


def test_a_jump_of_the_odometry_is_no_speed(messages, bag_of, survey_of):
    for message in on("/odom", messages)[70:]:
        message.content.pose.pose.position.x += 50
    assert survey_of(bag_of(messages)).speeds.fastest[0] == pytest.approx(0.6, rel=0.02)


def test_what_is_given_wins_and_stays_text(rover_bag, survey_of):
    name = "r2: d2 # \nmax_speed: 9"
    square = [[0.2, 0.2], [0.2, -0.2], [-0.2, -0.2], [-0.2, 0.2]]
    draft = Draft(survey_of(rover_bag), {"name": name, "footprint": square, "lidar.height": 0.4})
    written = yaml.safe_load(draft.text())
    assert (written["name"], written["footprint"], written["lidar"]["height"]) == (name, square, 0.4)
    assert "radius" not in written
    assert written["lidar"]["beams"] == 271
    assert "height: 0.4  # given" in draft.text()
    assert draft.text().count("# GUESSED") == len(draft.guessed) > 0


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"radius": -1}, "radius"),
        ({"lidar.hieght": 1}, "height"),
        ({"lidar": 3}, "lidar"),
        ({"radius.x": 1}, "radius"),
    ],
)
def test_a_wrong_value_is_refused_by_its_key(rover_bag, survey_of, given, cause):
    with pytest.raises(InputError, match=cause):
        Draft(survey_of(rover_bag), given)


def test_a_mount_may_come_late_and_on_tf(messages, bag_of, survey_of):
    (mount,) = on("/tf_static", messages)
    survey = survey_of(bag_of([*without("/tf_static", messages), mount._replace(topic="/tf", arrival=2.0)]))
    assert survey.mount[:3, 3] == pytest.approx([0.1, -0.05, 0.25])


def test_without_tf_the_mount_is_a_guess(messages, bag_of, survey_of):
    draft = Draft(survey_of(bag_of(without("/tf_static", messages))), {})
    assert {"lidar.position", "lidar.yaw"} <= set(draft.guessed)


def test_a_view_off_the_lidars_axis_turns_the_files_lidar(messages, bag_of, survey_of):
    for message in on("/scan", messages):
        message.content.angle_min += 0.5
    assert Draft(survey_of(bag_of(messages)), {}).robot.lidar.yaw == pytest.approx(0.3 + 0.5, abs=1e-3)


def test_tf_stands_in_for_an_odometry_topic(messages, rover_bag, bag_of, survey_of):
    transforms = []
    for _, arrival, odometry in on("/odom", messages):
        place = odometry.pose.pose.position
        shift = make("geometry_msgs/msg/Vector3", place.x, place.y, place.z)
        transform = make("geometry_msgs/msg/Transform", shift, odometry.pose.pose.orientation)
        entry = make("geometry_msgs/msg/TransformStamped", odometry.header, "base_link", transform)
        transforms.append(Message("/tf", arrival, make(TF_TYPE, [entry])))
    survey = survey_of(bag_of(without("/odom", messages) + transforms))
    assert survey.speeds.fastest == pytest.approx(survey_of(rover_bag).speeds.fastest)
    assert survey.mount is not None


def test_the_clocks_offset_is_told_from_lag(messages, bag_of, survey_of):
    scans = on("/scan", messages)
    for message in scans:
        message.content.header.stamp.sec -= 3600
        message.content.ranges[:27] = np.nan
    scans[7] = scans[7]._replace(arrival=scans[7].arrival + 0.15)
    survey = survey_of(bag_of(without("/scan", messages) + scans))
    assert survey.scans.clock_offset == pytest.approx(3600, abs=1e-3)
    assert (survey.scans.lags.median, survey.scans.lags.quantile(1)) == pytest.approx((0, 0.15))
    assert survey.scans.rate == pytest.approx(5)
    assert survey.lidar.invalid_share == pytest.approx(27 / 271)
    assert survey.lidar.no_return == ["nan"]


def test_of_two_lidars_the_user_chooses(messages, bag_of, survey_of):
    scans = on("/scan", messages)
    bag = bag_of(without("/scan", messages) + renamed(scans, "/front") + renamed(scans[:9], "/rear"))
    with pytest.raises(InputError, match="on '/front', '/rear'; choose one with --scan"):
        survey_of(bag)
    with pytest.raises(InputError, match="no LaserScan messages on '/odom'; choose from '/front', '/rear'"):
        survey_of(bag, scan="/odom")
    assert survey_of(bag, scan="rear").scans.count == 9


def test_two_lidars_on_one_topic_are_refused(messages, bag_of, survey_of):
    on("/scan", messages)[3].content.header.frame_id = "rear"
    with pytest.raises(InputError, match="two frames, 'laser' and 'rear'"):
        survey_of(bag_of(messages))


def test_the_scans_namespace_picks_the_other_topics(messages, bag_of, survey_of):
    fleet = [message._replace(topic=f"/{name}{message.topic}") for message in messages for name in "ab"]
    topics = survey_of(bag_of(fleet), scan="/b/scan").topics
    assert topics == ("/b/scan", "/b/odom", "/b/cmd_vel", ("/b/tf_static",))


def test_a_bag_without_usable_scans_says_what_it_has(messages, bag_of, survey_of):
    with pytest.raises(InputError, match="no LaserScan messages; it has messages on '/cmd_vel', '/odom'"):
        survey_of(bag_of(without("/scan", messages)))
    for message in on("/scan", messages):
        message.content.angle_increment = math.nan
    with pytest.raises(InputError, match="no usable scan on '/scan': the scan's angles make no sense"):
        survey_of(bag_of(messages))
