"""What release 0.1.0 shipped and wrote still opens, and gives the same plan."""

from pathlib import Path

import numpy as np
import pytest

from drillyard.dmp import DMP, learn, plan, read_demonstration, read_scene
from drillyard.dmp.output.folder import write_plan

RELEASED = Path(__file__).parent / "released"


def test_the_saved_dmp_is_what_the_demonstration_teaches_today():
    saved = DMP.load(RELEASED / "plan/dmp.json")
    assert learn([RELEASED / "dmp_demo.csv"]).rollout().positions == pytest.approx(saved.rollout().positions)


@pytest.mark.parametrize("source", ["dmp_demo.csv", "plan/dmp.json"])
def test_the_released_scene_gives_the_released_plan(tmp_path, source):
    learned = learn([RELEASED / source])
    result = plan(learned, read_scene(RELEASED / "dmp_scene.yaml"))
    write_plan(tmp_path, result, learned, with_pictures=False)
    for name in ("path.csv", "joints.csv"):
        old, new = ((folder / name).read_text().splitlines() for folder in (RELEASED / "plan", tmp_path))
        assert (new[0], len(new)) == (old[0], len(old))
    # The search is random, and another processor's rounding may lead it to a slightly different detour.
    old_path = read_demonstration(RELEASED / "plan/path.csv")
    assert np.linalg.norm(result.path.positions - old_path.positions, axis=1).mean() < 0.02
    assert result.path.positions[[0, 120, -1]] == pytest.approx(old_path.positions[[0, 120, -1]], abs=1e-4)
