"""A row for each episode, one of them played again, and the report's marks of failures."""

import csv
import json
import math
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from matplotlib.figure import Figure
from PIL import Image

import drillyard
from drillyard.cli.main import main
from drillyard.core.errors import JobError
from drillyard.envs.replay import MAX_PICTURES, replay
from drillyard.envs.replay_film import CHOSEN_BAR
from drillyard.envs.task import StepResult, Task, outcomes_of
from drillyard.jobs import open_policy
from drillyard.nav.sim.canvas import SCAN
from drillyard.policy.interface import Interface
from drillyard.policy.layers import Layer
from drillyard.policy.policy import Policy
from drillyard.policy.terms import Actions, Observations, Term

MANUAL_POLICY = Path(__file__).parents[1] / "manual_policy.npz"
RELEASED = Path(__file__).parents[1] / "released/data/0.1.0"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_eval(*words):
    return CliRunner().invoke(main, ["eval", *map(str, words)], catch_exceptions=False)


def read_rows(name="rows.csv"):
    return list(csv.DictReader(Path(name).read_text().splitlines()))


def point(row, name, axes="xy"):
    return [float(row[f"{name}_{axis}"]) for axis in axes]


@pytest.mark.parametrize(
    ("policy", "episodes", "settings"),
    [
        (MANUAL_POLICY, 30, {"max_steps": 40, "lidar_noise": 0.05}),  # in random rooms
        (MANUAL_POLICY, 2100, {"stage": 4, "max_steps": 15}),  # more than are played at once
        (RELEASED / "reach", 50, {}),
        (RELEASED / "reach", 5, {"sim": "mujoco"}),
        (RELEASED / "valve", 2, {}),
        ("burger", 2, {"stage": 4}),
        ("burger", 4, {"stage": 1, "fleet": 2}),
    ],
)
def test_the_replay_is_the_episode_of_its_row(policy, episodes, settings, monkeypatch):
    monkeypatch.setattr("drillyard.envs.replay.MAX_PICTURES", 4)
    scores = drillyard.evaluate(policy, episodes, seed=7, episodes_csv="rows.csv", **settings)
    rows = read_rows()
    assert [int(row["episode"]) for row in rows] == list(range(episodes))
    assert np.mean([row["outcome"] == "goal" for row in rows]) == scores["success_rate"]
    again = drillyard.evaluate(policy, episodes, seed=7, episode=episodes - 1, render="one.gif", **settings)
    assert (again["outcome"], again["steps"]) == (rows[-1]["outcome"], int(rows[-1]["steps"]))
    assert again["return"] == (None if scores["skill"] == "pilot" else float(rows[-1]["return"]))
    assert Image.open("one.gif").n_frames > 1


def test_the_command_lists_and_shows_a_collision(pixels_of):
    """Straight ahead from the middle of stage 1, a robot meets its goal or else the wall at x = 2.35 m."""
    kernel = np.zeros((26, 5), np.float32)
    straight = Policy([Layer(kernel, np.float32([0, 0, 1, 0, 0]), "linear")])
    drillyard.evaluate(straight, 20, stage=1, episodes_csv="new/rows.csv")
    row = next(row for row in read_rows("new/rows.csv") if row["outcome"] == "collision")
    assert point(row, "start") == [0, 0] and point(row, "end") == pytest.approx([2.25, 0], abs=0.06)
    assert float(row["path_length"]) == pytest.approx(float(row["end_x"]))

    shared = [MANUAL_POLICY, "--stage", 1, "--episodes", 3, "--set", "max_steps=5"]
    run_eval(*shared, "--episodes-csv", "rows.csv")
    shown = json.loads(run_eval(*shared, "--episode", 0, "--render", "one.gif", "--json").stdout)
    assert shown["return"] == float(read_rows()[0]["return"])
    assert "time limit after 5 steps" in run_eval(*shared, "--episode", 2, "--render", "two.gif").stdout
    frame = np.asarray(Image.open("one.gif").convert("RGB"))
    world, panel = np.hsplit(frame, [len(frame)])
    assert pixels_of(world, SCAN) > 200 and pixels_of(panel, CHOSEN_BAR) > 200


def test_a_reaching_row_has_the_tips_places():
    drillyard.evaluate(lambda seen: np.zeros((len(seen), 6)), 2, skill="reach", episodes_csv="rows.csv")
    row = read_rows()[1]
    assert (row["outcome"], row["steps"]) == ("time limit", "50")
    assert point(row, "start", "xyz") == point(row, "end", "xyz")
    assert float(row["end_distance"]) == pytest.approx(
        math.dist(*(point(row, end, "xyz") for end in ("goal", "end")))
    )


class Countdown(Task):
    """An episode is its number of steps, and the observation and the picture are the steps left."""

    interface = Interface(Observations((Term("left"),)), Actions((Term("push"),)))

    def __init__(self, count, head_start=0):
        self.count = count
        self.left = np.zeros(count)
        self.head_start = head_start

    def begin(self, robots, episodes):
        self.left[robots] = episodes - self.head_start
        return self.left[robots, None]

    def step(self, robots, actions):
        self.left[robots] -= 1
        left = self.left[robots]
        return StepResult(left[:, None], actions[:, 0], outcomes_of(left == 0, left < 0))


def replay_countdown(robots, number, head_start=0):
    def open_task(count):
        task = Countdown(min(count, robots), head_start if count == 1 else 0)
        return task, np.array([2, 5, 3, 1001])

    doubling = Policy([Layer(np.float32([[2]]), np.float32([0]), "linear")], "continuous")
    return replay(doubling, open_task, lambda task: lambda: task.left[0], 4, number, lambda ended: None)


@pytest.mark.parametrize("robots", [1, 2])
def test_each_picture_goes_with_the_decision_made_in_it(robots):
    again = replay_countdown(robots, number=2)
    assert again.pictures == {0: 3, 1: 2, 2: 1, 3: 0}
    assert [decision.outputs.item() for decision in again.decisions] == [6, 4, 2]
    assert again.played.returns == 12


def test_a_long_episode_is_thinned_evenly_and_keeps_its_end():
    steps = list(replay_countdown(2, number=3).pictures)
    assert steps == [*range(0, 1001, 4), 1001] and len(steps) <= MAX_PICTURES


@pytest.mark.parametrize("head_start", [-1, 1])
def test_an_episode_that_does_not_repeat_is_not_shown(head_start):
    with pytest.raises(JobError, match="another course"):
        replay_countdown(2, number=2, head_start=head_start)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--episode 1", "give render too"),
        ("--render a.gif", "give episode too"),
        ("--episode 1 --render a.mp4", "ends in .gif"),
        ("--episodes 5 --episode 5 --render a.gif", "of 5 episodes: should be from 0 to 4"),
        ("--episode 1 --render a.gif --episodes-csv a.csv", "give one of the two"),
        ("--episode 1 --render mine.gif", "already exists"),
        ("--episodes-csv mine.gif", "already exists"),
        ("--episodes-csv mine.gif/a.csv", "cannot make the folder"),
    ],
)
def test_wrong_options_are_refused_and_nothing_is_lost(options, message):
    Path("mine.gif").write_text("mine")
    result = run_eval(MANUAL_POLICY, *options.split())
    assert result.exit_code == 2 and message in result.stderr
    assert [file.read_text() for file in Path().iterdir()] == ["mine"]


@pytest.mark.parametrize(
    ("path", "settings", "episodes", "marks"),
    [
        (
            MANUAL_POLICY,
            {"stage": 4, "max_steps": 200},
            500,
            {"x": "collision", "o": "time limit"},
        ),
        (RELEASED / "reach", {"max_steps": 4}, 1000, {"x": "time limit"}),
    ],
)
def test_the_report_marks_every_failure_of_the_table(path, settings, episodes, marks):
    drillyard.evaluate(path, episodes, episodes_csv="rows.csv", **settings)
    policy, skill, task = open_policy(path, settings)
    axes = Figure().subplots()
    skill.draw(axes, policy, task)
    for marker, outcome in marks.items():
        (line,) = (line for line in axes.lines if line.get_marker() == marker)
        failures = [point(row, "end") for row in read_rows() if row["outcome"] == outcome]
        assert len(line.get_xydata()) == len(failures) > 0
        assert skill.name == "reach" or line.get_xydata() == pytest.approx(np.array(failures))
