<?xml version="1.0"?>
<robot name="arm">
  <link name="link_0"/>
  <joint name="joint_1" type="revolute">
    <parent link="link_0"/>
    <child link="link_1"/>
    <origin xyz="0 0 0.05"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.5" upper="2.5" velocity="2" effort="50"/>
  </joint>
  <link name="link_1">
    <collision>
      <origin xyz="0 0 0.1"/>
      <geometry><cylinder radius="0.02" length="0.2"/></geometry>
    </collision>
  </link>
  <joint name="joint_2" type="revolute">
    <parent link="link_1"/>
    <child link="link_2"/>
    <origin xyz="0 0 0.25"/>
    <axis xyz="0 1 0"/>
    <limit lower="-2.5" upper="2.5" velocity="2" effort="50"/>
  </joint>
  <link name="link_2">
    <collision>
      <origin xyz="0 0 0.15"/>
      <geometry><cylinder radius="0.02" length="0.3"/></geometry>
    </collision>
  </link>
  <joint name="joint_3" type="revolute">
    <parent link="link_2"/>
    <child link="link_3"/>
    <origin xyz="0 0 0.35"/>
    <axis xyz="0 1 0"/>
    <limit lower="-2.5" upper="2.5" velocity="2" effort="50"/>
  </joint>
  <link name="link_3">
    <collision>
      <origin xyz="0 0 0.125"/>
      <geometry><cylinder radius="0.02" length="0.25"/></geometry>
    </collision>
  </link>
  <joint name="mount" type="fixed">
    <parent link="link_3"/>
    <child link="tool"/>
    <origin xyz="0 0 0.25"/>
  </joint>
  <link name="tool"/>
</robot>
