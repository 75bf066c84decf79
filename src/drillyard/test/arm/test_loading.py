import numpy as np
import pytest

from drillyard.arm import Obstacles, load_arm
from drillyard.core.errors import InputError

URDF = """<robot name="lift">
  <link name="base"/>
  <link name="boom">
    <visual><geometry><mesh filename="package://absent/boom.dae"/></geometry></visual>
    <collision><origin xyz="0.2 0 0"/><geometry><box size="0.4 0.04 0.04"/></geometry></collision>
  </link>
  <link name="ram"><collision><geometry><cylinder radius="0.02" length="0.1"/></geometry></collision></link>
  <link name="tool0"/>
  <joint name="turn" type="continuous">
    <parent link="base"/><child link="boom"/><origin xyz="0 0 0.5"/><axis xyz="0 0 -1"/>
  </joint>
  <joint name="push" type="prismatic">
    <parent link="boom"/><child link="ram"/><origin xyz="0.4 0 0"/><axis xyz="1 0 0"/>
    <limit lower="0" upper="0.3" velocity="0.25" effort="50"/>
  </joint>
  <joint name="end" type="fixed"><parent link="ram"/><child link="tool0"/><origin xyz="0 0 -0.1"/></joint>
</robot>"""
MJCF = """<mujoco><worldbody><geom type="plane" size="1 1 1"/>
  <body pos="0 0 0.2"><joint name="a" axis="0 1 0" range="-90 90"/><joint name="b" axis="0 0 1"/>
    <geom type="capsule" fromto="0 0 0 0 0 0.3" size="0.02"/>
    <body name="hand" pos="0 0 0.3">
      <body><joint type="slide" axis="0 1 0" range="0 0.1"/><geom size="0.01"/></body>
      <body><joint type="slide" axis="0 -1 0" range="0 0.1"/><geom size="0.01"/></body>
    </body>
  </body>
</worldbody></mujoco>"""


def load(tmp_path, text, **options):
    (tmp_path / "robot.xml").write_text(text)
    return load_arm(tmp_path / "robot.xml", **options)


def test_urdf_with_a_sliding_joint(tmp_path):
    arm = load(tmp_path, URDF)
    assert arm.joint_names == ("turn", "push")
    assert arm.max_speed.tolist() == [1, 0.25]
    assert arm.max_torque.tolist() == [np.inf, 50]
    position, _ = arm.tool_pose([np.pi / 2, 0.1])
    assert position == pytest.approx([0, -0.5, 0.4])
    joints, _ = arm.solve([0, -0.5, 0.4], [1, 0], match="position")
    assert joints == pytest.approx([np.pi / 2, 0.1])
    assert 0.06 < arm.clearance([0, 0], Obstacles(points=[[0.2, 0.1, 0.5]])).obstacles <= 0.08
    assert load(tmp_path, URDF, tool="boom").joint_names == ("turn",)


def test_mjcf_ends_before_the_fingers_and_encloses_their_travel(tmp_path):
    arm = load(tmp_path, MJCF)
    assert arm.joint_names == ("a", "b")
    position, _ = arm.tool_pose([np.pi / 2, 0])
    assert position == pytest.approx([0.3, 0, 0.2])
    assert arm.clearance([0, 0], Obstacles(points=[[0, -0.1, 0.5]])).obstacles < 0


@pytest.mark.parametrize("name", ["Panda", "franka_panda", "JAKA Zu 7", "youBot"])
def test_built_in_names_in_any_spelling(name):
    assert load_arm(name).dof >= 5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<robot", "line 1"),
        ("<sdf/>", "expected <robot>"),
        ("<mujoco/>", "1 to 32 joints"),
        (URDF.replace('<box size="0.4 0.04 0.04"/>', '<mesh filename="gone.stl"/>'), "cannot find the mesh"),
        (
            MJCF.replace('name="b" axis="0 0 1"', 'type="ball"').replace('name="a"', 'type="slide"'),
            "must turn or slide",
        ),
        (URDF.replace('<child link="ram"/>', '<child link="rum"/>'), "robot.xml"),
        ('<robot xmlns:xacro="http://www.ros.org/wiki/xacro"><xacro:arm/></robot>', "unknown macro"),
    ],
)
def test_bad_files_name_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, text)


def test_unknown_names_offer_valid_ones(tmp_path):
    with pytest.raises(InputError, match="panda, zu7, youbot"):
        load_arm("pando")
    with pytest.raises(InputError, match="did you mean 'tool0'"):
        load(tmp_path, URDF, tool="tool1")
