import numpy as np

from drillyard.dmp.planning.obstacles import WorkspaceCube, filter_cloud

WORKSPACE = WorkspaceCube(centre=np.zeros(3), half_side=1.0)


def test_the_filter_drops_invalid_and_distant_points_and_sets_strays_apart():
    surface = np.random.default_rng(0).uniform(0, 0.1, (200, 3))
    kept, strays = filter_cloud(np.vstack([surface, [[np.nan] * 3, [5, 0, 0], [0.7] * 3]]), WORKSPACE)
    assert (kept == surface).all()
    assert strays.tolist() == [[0.7] * 3]


def test_every_point_of_a_sparse_cloud_counts():
    kept, strays = filter_cloud(np.eye(3) / 2, WORKSPACE)
    assert (len(kept), len(strays)) == (3, 0)
