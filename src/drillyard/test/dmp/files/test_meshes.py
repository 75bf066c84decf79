"""A file with faces is a solid."""

import struct

import numpy as np
import pytest
import trimesh

from drillyard.arm import load_arm
from drillyard.arm.obstacles import Obstacles
from drillyard.core.errors import InputError
from drillyard.dmp import NoPlanError, PlanningScene, Reason, plan
from drillyard.dmp.files.clouds import read_cloud

CRATE = [0.45, 0, 0.15, 0.3, 0.3, 0.3]


def box(row):
    return trimesh.creation.box(row[3:]).apply_translation(row[:3])


def saved(tmp_path, mesh, name="mesh.stl"):
    mesh.export(tmp_path / name)
    return [{"cloud": str(tmp_path / name)}]


def test_the_arm_passes_over_a_crate_not_through_it(tmp_path, shown):
    arc = shown(lambda s: (0.45, 0.3 - 0.6 * s, 0.12 + 0.05 * np.sin(np.pi * s)), duration=4.0)
    result = plan(arc, PlanningScene.of(robot="panda", obstacles=saved(tmp_path, box(CRATE), "crate.ply")))
    true = load_arm("panda").clearance(result.joints, Obstacles(boxes=[CRATE])).obstacles.min()
    assert 0.02 <= result.clearance <= true


@pytest.mark.parametrize("kind", ["ply", "stl", "STL", "obj", "off", "dae", "glb", "gltf"])
def test_each_format_gives_the_faces(tmp_path, kind):
    saved(tmp_path, box(CRATE), f"crate.{kind}")
    points, triangles = read_cloud(tmp_path / f"crate.{kind}")
    assert len(points) == 0
    assert trimesh.triangles.area(triangles).sum() == pytest.approx(6 * 0.3**2)
    assert triangles.reshape(-1, 3).min(axis=0) == pytest.approx([0.3, -0.15, 0], abs=1e-6)


def test_parts_are_put_in_their_places_and_a_files_unit_counts(tmp_path):
    scene = trimesh.Scene()
    for x in (1, 3):
        scene.add_geometry(
            trimesh.creation.box(), transform=trimesh.transformations.translation_matrix([x, 0, 0])
        )
    scene.export(tmp_path / "two.glb")
    assert np.unique(read_cloud(tmp_path / "two.glb").triangles[..., 0]).tolist() == [0.5, 1.5, 2.5, 3.5]
    text = trimesh.creation.box().export(file_type="dae").decode()
    (tmp_path / "cm.dae").write_text(text.replace("<up_axis>", '<unit name="cm" meter="0.01"/><up_axis>'))
    assert read_cloud(tmp_path / "cm.dae").triangles.max() == pytest.approx(0.005)


@pytest.mark.parametrize("form", ["ascii", "binary_little_endian", "binary_big_endian"])
def test_a_ply_may_mix_triangles_and_squares_and_have_lone_points(tmp_path, form):
    vertices = [[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0], [0, 0, 1], [7, 8, 9]]
    faces = [[0, 1, 4], [0, 1, 2, 3], [0, 3, 4]]
    header = (
        f"ply\nformat {form} 1.0\nelement vertex 6\nproperty float x\nproperty float y\nproperty float z\n"
    )
    header += "element face 3\nproperty list uchar uint vertex_indices\nend_header\n"
    order = ">" if "big" in form else "<"
    rows = [("3f", row) for row in vertices] + [(f"B{len(row)}I", [len(row), *row]) for row in faces]
    body = b"".join(
        f"{' '.join(map(str, row))}\n".encode() if form == "ascii" else struct.pack(order + layout, *row)
        for layout, row in rows
    )
    (tmp_path / "mixed.ply").write_bytes(header.encode() + body)
    points, triangles = read_cloud(tmp_path / "mixed.ply")
    assert points.tolist() == [[7, 8, 9]]
    assert trimesh.triangles.area(triangles).tolist() == [0.5] * 4


@pytest.mark.parametrize("kind", ["ply", "stl", "stl_ascii", "off", "dae", "glb"])
def test_a_mesh_cut_short_is_refused(tmp_path, kind):
    content = box(CRATE).export(file_type=kind)
    content = content.encode() if isinstance(content, str) else content
    path = tmp_path / f"crate.{kind[:3]}"
    path.write_bytes(content[: -len(content) // 6])
    with pytest.raises(InputError, match="crate"):
        read_cloud(path)


@pytest.mark.parametrize("side", [3, 400])
def test_an_arm_wholly_inside_a_solid_is_in_collision(tmp_path, sweep, side):
    obstacles = saved(tmp_path, box([0, 0, 0, side, side, side]))
    with pytest.raises(NoPlanError, match=r"start .* inside an obstacle") as refusal:
        plan(sweep, PlanningScene.of(robot="panda", obstacles=obstacles))
    assert refusal.value.reason is Reason.IN_COLLISION


def test_an_arm_may_work_in_a_room_with_walls_or_in_an_open_shell(tmp_path, sweep):
    inner = box([0, 0, 0, 3, 3, 3])
    inner.invert()
    room = trimesh.util.concatenate([box([0, 0, 0, 3.2, 3.2, 3.2]), inner])
    roofless = trimesh.Trimesh(inner.vertices, inner.faces[inner.triangles[:, :, 2].min(axis=1) < 1])
    for mesh in (room, roofless):
        assert plan(sweep, PlanningScene.of(robot="panda", obstacles=saved(tmp_path, mesh))).deviation < 1e-5


def test_a_motion_in_a_plane_goes_round_a_meshs_section(tmp_path, shown):
    obstacles = saved(tmp_path, box([0.5, 0, 0, 0.2, 0.2, 1]))
    x, y = plan(shown(lambda s: (s, 0)), PlanningScene.of(obstacles=obstacles)).path.positions.T
    assert abs(y[np.abs(x - 0.5).argmin()]) >= 0.12


def test_a_mesh_in_millimetres_is_not_taken_for_a_distant_one(tmp_path, sweep):
    with pytest.raises(InputError, match="look like millimetres"):
        plan(sweep, PlanningScene.of(robot="panda", obstacles=saved(tmp_path, box(1000 * np.array(CRATE)))))
