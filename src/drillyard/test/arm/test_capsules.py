from importlib import metadata

import mujoco
import numpy as np
import pytest
from scipy.spatial import ConvexHull

from drillyard.arm import load_arm
from drillyard.arm.geometry.capsules import BOTH_ENDS, RADIUS, enclose, outside
from drillyard.arm.geometry.covering import cover


@pytest.mark.parametrize("sides", [(0.3, 0.1, 0.1), (0.2, 0.2, 0.001), (0.02, 0.02, 0.02)])
def test_cover_encloses_a_hull_and_stays_close_to_it(sides):
    rng = np.random.default_rng(0)
    points = rng.random((60, 3)) * sides
    capsules = cover(points, tolerance=0.01)
    hull = ConvexHull(points)
    surface = (rng.dirichlet([0.5] * 3, 200) @ points[hull.simplices]).reshape(-1, 3)
    assert outside(capsules, surface).min(axis=0).max() < 1e-9
    ends = capsules[:, BOTH_ENDS].reshape(-1, 3)
    radii = capsules[:, RADIUS].repeat(2)
    normals = hull.equations[:, :-1]
    offsets = hull.equations[:, -1]
    depths = -(ends @ normals.T + offsets).max(axis=1)
    assert (radii - depths).max() < 0.015
    shell = enclose(capsules)
    assert (outside(shell[None], ends)[0] + radii).max() < 1e-9


def test_the_built_in_pandas_capsules_enclose_the_makers_meshes():
    urdf = next(file for file in metadata.files("example-robot-data") if file.name == "panda.urdf").locate()
    built_in = load_arm("panda")
    model = load_arm(urdf).spec().compile()
    data = mujoco.MjData(model)
    for opening in (0, 0.02, 0.04):
        data.qpos = [*built_in.home, opening, opening]
        mujoco.mj_kinematics(model, data)
        for geom, mesh in enumerate(model.geom_dataid):
            if mesh >= 0:
                vertices = model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]]
                placed = vertices @ data.geom_xmat[geom].reshape(3, 3).T + data.geom_xpos[geom]
                assert outside(built_in.placed_capsules(built_in.home), placed).min(axis=0).max() < 1e-4
