import numpy as np
import pytest

from drillyard.core.errors import InputError
from drillyard.nav.pilot.courses import evaluation_course
from drillyard.nav.pilot.settings import PilotSettings
from drillyard.nav.robot.frames import as_points
from drillyard.nav.world.files import read_world, world_copies

CLEAN = "t,person,x,y\n0,7,0,0\n2,7,2,0\n1,8,0,3\n2,8,0,4\n4,9,5,5\n5,9,5,6\n"


def world_with(folder, text, name="people.csv"):
    (folder / name).write_text(text)
    return read_world(folder / name)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "Hall, Monday\n\nPerson ID;Time (ms);X [cm];Y [cm]\n9;5000;500;600\n7;0;0;0\n\n7;2000;200,0;0\n"
        "8;1000;0;300\n8;2000;0;400\n9;4000;500;500\n",
        "10\t7\t0\t0\n60\t7\t2\t0\n35\t8\t0\t3\n60\t8\t0\t4\n110\t9\t5\t5\n135\t9\t5\t6\n",
    ],
)
def test_people_appear_walk_and_vanish_as_recorded(tmp_path, text):
    positions = world_with(tmp_path, text).walks.positions(np.array([0.4, 1.6, 3.0, 4.4]))
    expected = [[0.4, np.inf], [1.6, 3.6j], [np.inf, np.inf], [5 + 5.4j, np.inf]]
    np.testing.assert_allclose(positions, expected, atol=1e-6)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("t,", "when,"), "needs a column t, in seconds, or frame"),
        (CLEAN.replace("2,8,0,4", "2,8,,4"), "row 5: a value is missing"),
        (CLEAN.replace("2,8,0,4", "2,8,0,40"), "row 5: this person moves faster than 12 m/s"),
        (CLEAN.replace("2,8,0,4", "2,8,0,400"), "row 5: it is over 100 m from the origin"),
        (CLEAN + "1e9,3,0,0\n", "the limit is 4,000,000 for their product"),
        ("t,person,x,y\n0,1,0,0\n", "nobody is there at two different times"),
        ("x,y\n1,2\n", "no header row with the columns person, x, y"),
    ],
)
def test_a_wrong_recording_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        world_with(tmp_path, text)


def test_a_world_file_names_a_recording_and_a_run_keeps_it(tmp_path):
    (tmp_path / "people.csv").write_text(CLEAN)
    text = "posts: [{center: [9, 9], radius: 1}]\npeople: {recording: people.csv, radius: 0.3}"
    world = world_with(tmp_path, text, "hall.yaml")
    (tmp_path / "run").mkdir()
    for name, content in world_copies(tmp_path / "hall.yaml").items():
        (tmp_path / "run" / name).write_bytes(content)
    (tmp_path / "people.csv").unlink()
    kept = read_world(tmp_path / "run/world.yaml")
    assert (kept.walks.samples == world.walks.samples).all() and kept.walks.walkers["radius"].tolist() == [
        0.3
    ] * 2


@pytest.mark.parametrize("name", ["zara01", "students03"])
def test_ucys_people_are_where_their_file_says(other_peoples_data, name):
    path = other_peoples_data / f"ucy/{name}.txt"
    frames, _, x, _, y, *_ = np.loadtxt(path)[::50].T
    positions = read_world(path).walks.positions((frames - 1) / 25)
    assert np.abs(positions - (x + 1j * y)[:, None]).min(axis=1).max() < 1e-4


def test_a_street_is_crossed_when_it_is_busy(other_peoples_data):
    course = evaluation_course(
        PilotSettings(robot="round", world=str(other_peoples_data / "ucy/zara01.txt")), 50, 0
    )
    starts = as_points(course.episodes["start"])
    trips = as_points(course.episodes["goal"]) - starts
    assert np.abs(trips) == pytest.approx(7) and np.abs(trips.imag).max() < 1  # the street runs along y
    distances = np.abs(course.worlds[0].walks.positions(course.episodes["clock"]) - starts[:, None])
    assert distances.min() >= 1.2 and np.isfinite(distances).sum(axis=1).min() >= 4
