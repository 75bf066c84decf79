from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

import drillyard
from drillyard.core.pictures import save_figure
from drillyard.core.score import MEAN_RETURN, SUCCESS_RATE
from drillyard.reports.curves import Curve, aligned, draw_curves
from drillyard.reports.groups import distinct_labels, seed_groups
from drillyard.reports.report import write_report
from drillyard.runs.folder import Run

MANUAL_POLICY = Path(__file__).parents[1] / "manual_policy.npz"


def columns(**lists):
    return {name: np.array(values, float) for name, values in lists.items()}


@pytest.fixture
def axes():
    return Figure().subplots()


def test_runs_are_aligned_from_where_all_have_begun():
    short = columns(steps=[10, 20], score=[0, 2])
    late = columns(steps=[5, 15, 30], score=[np.nan, 4, 7])
    steps, scores = aligned([short, late, {}], "steps", "score")
    assert steps.tolist() == [15, 20, 30]
    assert scores.tolist() == [[1, 2, 2], [4, 5, 7]]


def test_the_band_is_students_interval(axes):
    runs = [columns(steps=[1, 2], mean_return=[-9, last]) for last in (-4, -5, -6)]
    (line,) = draw_curves(axes, [Curve("", "C0", runs)], "steps", "mean_return", MEAN_RETURN)
    corners = axes.collections[0].get_paths()[0].vertices
    half_width = 4.303 / 3**0.5
    assert line.get_ydata().tolist() == [-9, -5]
    assert np.unique(corners[corners[:, 0] == 2, 1]) == pytest.approx(
        [-5 - half_width, -5 + half_width], 1e-3
    )


def test_a_curriculums_move_is_marked(axes):
    run = columns(steps=[1, 2, 2, 3], world=[1, 1, 2, 2], success_rate=[0, 1, 0.5, 0.7])
    curve = Curve("", "C0", [run], worlds=["stage1", "room"])
    draw_curves(axes, [curve], "steps", "success_rate", SUCCESS_RATE)
    assert [(text.get_text().strip(), text.get_position()[0]) for text in axes.texts] == [("room", 2)]


def test_only_runs_that_differ_by_seed_alone_are_grouped(tmp_path):
    def run(name, seed, algo="dqn", world=b"a room"):
        values = {"seed": seed, "algo": algo, "world": "room.yaml"}
        return Run.create(tmp_path / name, "nav", values, {"world": {"world.yaml": world}}).path

    runs = [run("a-seed0", 0), run("b", 0, algo="ppo"), run("a-seed1", 1), run("again", 1)]
    groups = seed_groups([*runs, run("edited", 2, world=b"another"), Path("burger")])
    assert distinct_labels(groups) == ["dqn: a (2 seeds)", "ppo: b", "dqn: again", "dqn: edited", "burger"]


def test_seeds_share_a_panel_in_a_vector_file(tmp_path):
    runs = [tmp_path / "turn-0", tmp_path / "turn-1"]
    for seed, path in enumerate(runs):
        Run.create(path, "nav", {"seed": seed}, {}).write_policy(drillyard.load_policy(MANUAL_POLICY))
        (path / "metrics.csv").write_text(f"steps,seconds,success_rate,return\n10,1,0.{seed},5\n")
    picture, *_ = write_report(runs, given={"max_steps": 1}, plot_format="svg")
    text = picture.read_text()
    assert picture == tmp_path / "comparison.svg"
    assert "turn (2 seeds)" in text and "turn-0: " in text and "turn-1" not in text


def test_a_plot_may_be_a_pdf(axes, tmp_path):
    save_figure(axes.figure, tmp_path / "plot.pdf")
    assert (tmp_path / "plot.pdf").read_bytes().startswith(b"%PDF")
