"""Arms as makers ship them: xacro in packages, meshes of all kinds, and MoveIt's limits."""

import os

import numpy as np
import pytest
import trimesh

from drillyard.arm import Obstacles, load_arm
from drillyard.arm.description import macros
from drillyard.arm.loading import arm_files
from drillyard.core.errors import InputError

XACRO = '<robot name="$(arg name)" xmlns:xacro="http://www.ros.org/wiki/xacro">{}</robot>'
MAIN = """<xacro:arg name="type" default="none"/><xacro:arg name="prefix" default=""/>
<xacro:include filename="$(find maker_description)/urdf/parts.xacro"/>
<xacro:property name="sizes" value="${xacro.load_yaml('../config/$(arg type)/sizes.yaml')}"/>
<link name="base"/>
<xacro:part name="$(arg prefix)a" parent="base" height="${sizes.height}" type="continuous"/>
<xacro:part name="$(arg prefix)b" parent="$(arg prefix)a_link" height="${float('0 0.25'.split(' ')[1])}"/>"""
PARTS = """<xacro:macro name="part" params="name parent height type:=revolute">
  <link name="${name}_link"><collision><geometry>
    <mesh filename="package://maker_description/meshes/cube.stl"/>
  </geometry></collision></link>
  <joint name="${name}" type="${type}"><parent link="${parent}"/><child link="${name}_link"/>
    <origin xyz="0 0 ${height}"/><limit lower="${-pi / 2}" upper="${sizes['turn']}" velocity="3" effort="9"/>
  </joint>
</xacro:macro>"""
ONE_LINK = """<robot name="one"><link name="base"/>
<link name="arm"><collision><geometry>{}</geometry></collision></link>
<joint name="a" type="continuous"><parent link="base"/><child link="arm"/><axis xyz="0 0 1"/></joint>{}</robot>"""
BALL = '<sphere radius="0.1"/>'
CUBE = trimesh.creation.box([0.1] * 3)
# One triangle in millimetres, which its node moves 200 mm along x.
DAE = """<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><unit name="millimetre" meter="0.001"/><up_axis>Y_UP</up_axis></asset>
<library_geometries><geometry id="g"><mesh>
  <source id="p"><float_array id="f" count="9">0 0 0 100 0 0 0 100 0</float_array>
    <technique_common><accessor source="#f" count="3" stride="3"><param name="X" type="float"/>
    <param name="Y" type="float"/><param name="Z" type="float"/></accessor></technique_common></source>
  <vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
  <polylist count="1"><input semantic="VERTEX" source="#v" offset="0"/><vcount>3</vcount><p>0 1 2</p></polylist>
</mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="s">
  <node id="n"><translate>200 0 0</translate><instance_geometry url="#g"/></node>
</visual_scene></library_visual_scenes><scene><instance_visual_scene url="#s"/></scene></COLLADA>"""


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def manifest(name, needs=""):
    return f"<package><name>{name}</name><exec_depend>{needs}</exec_depend></package>"


def limits_yaml(joints="ab", **limits):
    entry = ", ".join(f"{key}: {value}" for key, value in limits.items())
    return "joint_limits:\n" + "".join(f"  {joint}: {{{entry}}}\n" for joint in joints)


@pytest.fixture
def model(tmp_path):
    """A maker's repository, whose folder is not named after its package."""
    package = tmp_path / "src/Maker_ROS2_Description"
    write(package / "package.xml", manifest("maker_description"))
    write(package / "urdf/parts.xacro", XACRO.format(PARTS).replace("$(arg name)", "parts"))
    write(package / "config/m5/sizes.yaml", "height: 0.5\nturn: !degrees 90")
    write(package / "meshes/cube.stl", CUBE.export(file_type="stl_ascii"))
    return write(package / "urdf/maker.urdf.xacro", XACRO.format(MAIN))


def test_xacro_with_packages_includes_arguments_and_yaml(model):
    arm = load_arm(f"{model} type:=m5 prefix:=left_")
    assert arm.name == "maker"
    assert arm.joint_names == ("left_a", "left_b")
    assert arm.tool_name == "left_b_link"
    position, _ = arm.tool_pose([0, 0])
    assert position == pytest.approx([0, 0, 0.75])
    assert arm.endless.tolist() == [True, False]
    assert arm.upper[1] == pytest.approx(np.pi / 2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [("", "none/sizes.yaml.*type:=none"), ("type:=m5 prefx:=a", "no argument 'prefx'")],
)
def test_wrong_arguments_are_named(model, arguments, message):
    with pytest.raises(InputError, match=message):
        load_arm(f"{model} {arguments}")


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("${[c for c in (lambda: ().__class__.__base__.__subclasses__())()]}", "may not use .__class__"),
        ("${(x for x in [1]).gi_frame.f_back}", "may not use .gi_frame"),
        ("${python.vars(xacro.load_yaml)}", "vars"),
        ("${open('made', 'w')}", "'open' is not defined"),
        ("${python.type('a', (), dict())}", "positional argument"),
        ("$(eval [x for x in [1]].append.x)", "may not use .x"),
        ("${xacro.load_yaml('pipe')}", "not a file"),
        ("$(find absent_description)", "cannot find the package absent_description"),
        ("${'a' * 10**10}", "limit of 1 s or 512 MB"),
        ("${9**9**9}", "limit of 1 s or 512 MB"),
    ],
)
def test_an_expression_can_only_calculate_and_not_for_long(tmp_path, monkeypatch, expression, message):
    monkeypatch.setattr(macros, "MAX_CPU_SECONDS", 1)
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match=message):
        load_arm(write(tmp_path / "arm.xacro", XACRO.format(f'<link name="{expression}"/>')))


def test_endless_macros_and_includes_are_refused(tmp_path):
    with pytest.raises(InputError, match="nest without end"):
        load_arm(
            write(
                tmp_path / "a.xacro", XACRO.format('<xacro:macro name="m"><xacro:m/></xacro:macro><xacro:m/>')
            )
        )
    with pytest.raises(InputError, match="limit of 100 includes"):
        load_arm(write(tmp_path / "a.xml", '<mujoco><include file="a.xml"/></mujoco>'))


def gap_from(arm, point):
    return arm.clearance([0], Obstacles(points=[point])).obstacles


@pytest.mark.parametrize(
    ("name", "kind"),
    [("a.STL", "stl_ascii"), ("a.stl", "stl"), ("a.obj", "obj"), ("a.ply", "ply"), ("a.glb", "glb")],
)
def test_a_mesh_in_any_format_gives_the_same_shape(tmp_path, name, kind):
    write(tmp_path / name, CUBE.export(file_type=kind))
    arm = load_arm(
        write(tmp_path / "a.urdf", ONE_LINK.format(f'<mesh filename="{name}" scale="2 1 1"/>', ""))
    )
    assert 0.085 < gap_from(arm, [0.2, 0, 0]) <= 0.1


def test_a_flat_mesh_is_a_thin_plate(tmp_path):
    plate = trimesh.Trimesh([[0, 0, 0], [0.1, 0, 0], [0, 0.1, 0]], [[0, 1, 2]])
    write(tmp_path / "a.stl", plate.export(file_type="stl"))
    arm = load_arm(write(tmp_path / "a.urdf", ONE_LINK.format('<mesh filename="a.stl"/>', "")))
    assert 0.085 < gap_from(arm, [0.2, 0, 0]) <= 0.1


def test_a_dae_file_has_a_unit_and_nodes_and_may_be_flat(tmp_path):
    write(tmp_path / "a.dae", DAE)
    arm = load_arm(write(tmp_path / "a.urdf", ONE_LINK.format('<mesh filename="a.dae"/>', "")))
    assert 0.085 < gap_from(arm, [0.4, 0, 0]) <= 0.1
    assert 0.085 < gap_from(arm, [0.2, 0.2, 0]) <= 0.1


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.stl", "version https://git-lfs.github.com/spec/v1", "holds no shape"),
        ("a.dae", DAE[:400], "not a whole DAE"),
        (
            "a.dae",
            DAE.replace("<translate>", '<instance_node url="#n"/><translate>'),
            "limit of 10,000 nodes",
        ),
        ("a.step", "", "must be STL"),
    ],
)
def test_bad_meshes_name_the_cause(tmp_path, name, content, message):
    write(tmp_path / name, content)
    with pytest.raises(InputError, match=message):
        load_arm(write(tmp_path / "a.urdf", ONE_LINK.format(f'<mesh filename="{name}"/>', "")))


def test_a_mesh_path_from_another_computer_is_found_in_its_package(model):
    mesh = '<mesh filename="file:///home/them/ws/install/share/maker_description/meshes/cube.stl"/>'
    assert gap_from(load_arm(write(model.with_name("a.urdf"), ONE_LINK.format(mesh, ""))), [0, 0, 0.05]) <= 0


def test_built_in_limits():
    panda = load_arm("panda")
    assert panda.acceleration_limits.tolist() == [15, 7.5, 10, 12.5, 15, 20, 20]
    assert (panda.jerk_limits == 500 * panda.acceleration_limits).all()
    zu7 = load_arm("zu7")
    assert zu7.acceleration_limits[0] == 2
    assert zu7.jerk_limits[0] == 100
    assert "default" in zu7.limits_source


def test_limits_come_from_this_arms_moveit_package_and_no_other(model, tmp_path):
    for name, needs, acceleration in [
        ("maker_m5_moveit_config", "maker_description", 5),
        ("maker_m9_moveit_config", "maker_description", 1),
        ("rival_m5_moveit_config", "rival_description", 3),
    ]:
        package = tmp_path / "src/Driver" / name
        write(package / "package.xml", manifest(name, needs))
        write(
            package / "config/joint_limits.yaml", limits_yaml(max_acceleration=acceleration, max_velocity=2)
        )
    arm = load_arm(f"{model} type:=m5 prefix:=left_")
    assert arm.acceleration_limits.tolist() == [5, 5]
    assert arm.max_speed.tolist() == [2, 2]
    assert "maker_m5_moveit_config" in arm.limits_source


def test_a_named_file_narrows_speeds_and_positions_and_heeds_its_switches(model, tmp_path):
    limits = {"max_velocity": 9, "max_position": "!degrees 45", "max_jerk": "1e3", "max_acceleration": 50}
    file = write(tmp_path / "mine.yaml", limits_yaml(**limits, has_acceleration_limits=False))
    arm = load_arm(f"{model} type:=m5", joint_limits=file)
    assert arm.max_speed[1] == 3
    assert arm.acceleration_limits[1] == 2
    assert arm.jerk_limits[1] == 1000
    assert arm.upper == pytest.approx([np.pi / 4] * 2)
    for text, message in [
        (limits_yaml("a"), "no entry for b"),
        (limits_yaml(max_jerk=-1), "positive number"),
    ]:
        with pytest.raises(InputError, match=message):
            load_arm(f"{model} type:=m5", joint_limits=write(file, text))


def test_an_endless_joint_may_stand_anywhere(model):
    arm = load_arm(f"{model} type:=m5").around([7, 7])
    assert arm.upper == pytest.approx([7 + 2 * np.pi, np.pi / 2])
    position, _ = arm.tool_pose([7.2, 0.3])
    joints, _ = arm.solve(position, [7, 0], match="position")
    assert joints[0] == pytest.approx(7.2, abs=1e-4)


def fixed_links(*names):
    joint = '<joint name="to_{0}" type="fixed"><parent link="arm"/><child link="{0}"/></joint>'
    return "".join(f'<link name="{name}"/>' + joint.format(name) for name in names)


@pytest.mark.parametrize(
    ("links", "tool"),
    [
        (["gripper_frame_link", "mount"], "gripper_frame_link"),
        (["end_effector_link", "camera_link"], "end_effector_link"),
        (["wrist_camera"], "arm"),
        (["nozzle", "camera_link"], "nozzle"),
    ],
)
def test_the_tool_is_told_from_mounts_and_cameras(tmp_path, links, tool):
    assert load_arm(write(tmp_path / "a.urdf", ONE_LINK.format(BALL, fixed_links(*links)))).tool_name == tool


def test_a_tool_that_the_model_leaves_open_is_refused(tmp_path):
    jaw = '<link name="jaw"/><joint name="jaw" type="continuous"><parent link="arm"/><child link="jaw"/></joint>'
    for others in (fixed_links("pen", "brush"), fixed_links("pen") + jaw):
        with pytest.raises(InputError, match="name the tool: it could be any of arm, pen"):
            load_arm(write(tmp_path / "a.urdf", ONE_LINK.format(BALL, others)))


def test_links_that_pass_close_are_measured_by_their_own_shapes(tmp_path):
    """A long slab swings 12 mm above the base's top, which their capsules would overlap."""
    text = """<mujoco><worldbody><geom type="box" size="0.3 0.3 0.1" pos="0 0 0.1"/>
    <body pos="0 0 0.262"><joint axis="0 0 1"/><geom size="0.01"/>
      <body><joint type="slide" axis="0 0 1" range="-0.1 1"/><geom type="box" size="0.4 0.1 0.05"/></body>
    </body></worldbody></mujoco>"""
    arm = load_arm(write(tmp_path / "a.xml", text))
    for turn in np.linspace(0, 3, 20):
        assert arm.clearance([[turn, 0], [turn, -0.01]]).itself == pytest.approx([0.012, 0.002], abs=1e-5)
        assert arm.clearance([turn, -0.013]).itself < 0


def test_the_gathered_files_give_the_same_arm_anywhere(model, tmp_path):
    write(tmp_path / "mjcf/meshes/cube.stl", CUBE.export(file_type="stl"))
    write(
        tmp_path / "mjcf/parts/hand.xml",
        '<mujoco><worldbody><body name="hand"><geom size=".1"/></body></worldbody></mujoco>',
    )
    write(
        tmp_path / "mjcf/parts/arm.xml",
        """<mujoco><compiler meshdir="meshes"/>
        <asset><mesh file="cube.stl"/><model name="hand" file="parts/hand.xml"/></asset>
        <worldbody><body><joint name="a"/><geom type="mesh" mesh="cube"/>
        <attach model="hand" body="hand" prefix="my_"/></body></worldbody></mujoco>""",
    )
    scene = write(tmp_path / "mjcf/scene.xml", '<mujoco><include file="parts/arm.xml"/></mujoco>')
    limits = write(tmp_path / "mine.yaml", limits_yaml(max_acceleration=4, max_velocity=0.5))
    for number, robot in enumerate([f"{model} type:=m5", scene]):
        files = arm_files(robot, joint_limits=limits)
        copy, *_ = [write(tmp_path / f"copy{number}" / name, content) for name, content in files.items()]
        original = load_arm(robot, joint_limits=limits)
        kept = load_arm(copy)
        assert arm_files(copy) == files
        for field in ("name", "origins", "home", "max_speed", "acceleration_limits"):
            assert np.all(getattr(original, field) == getattr(kept, field))
        assert np.array_equal(original.collision_model.capsules, kept.collision_model.capsules)
        assert kept.spec().compile().nmesh == 1
