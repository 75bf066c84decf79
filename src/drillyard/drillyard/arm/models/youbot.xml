<!-- KUKA youBot arm on a fixed base; joints are zero when it stands upright. The capsules, the inertias and
     the gripper's length are estimates. -->
<mujoco model="youbot">
  <compiler angle="radian"/>
  <default>
    <geom type="capsule" rgba="0.95 0.45 0.1 1"/>
    <joint armature="0.02"/>
  </default>
  <custom>
    <numeric name="max_speed" data="1.57 1.57 1.57 1.57 1.57"/>
  </custom>
  <worldbody>
    <body name="arm_link_0">
      <geom fromto="0 0 0 0 0 0.01" size="0.055"/>
      <body name="arm_link_1" pos="0.024 0 0.096">
        <joint name="arm_joint_1" axis="0 0 -1" range="-2.9496 2.9496" actuatorfrcrange="-9.5 9.5"/>
        <inertial mass="2.412" pos="0.01 0 -0.015" diaginertia="0.0035 0.0037 0.0032"/>
        <geom fromto="0 0 -0.03 0.02 0 0" size="0.055"/>
        <body name="arm_link_2" pos="0.033 0 0.019">
          <joint name="arm_joint_2" axis="0 1 0" range="-1.1345 1.5708" actuatorfrcrange="-9.5 9.5"/>
          <inertial mass="1.155" pos="0 0 0.078" diaginertia="0.0076 0.0076 0.00067"/>
          <geom fromto="0 0 0 0 0 0.155" size="0.038"/>
          <body name="arm_link_3" pos="0 0 0.155">
            <joint name="arm_joint_3" axis="0 1 0" range="-2.6354 2.5482" actuatorfrcrange="-6 6"/>
            <inertial mass="0.934" pos="0 0 0.068" diaginertia="0.0047 0.0047 0.00043"/>
            <geom fromto="0 0 0 0 0 0.135" size="0.034"/>
            <body name="arm_link_4" pos="0 0 0.135">
              <joint name="arm_joint_4" axis="0 1 0" range="-1.789 1.789" actuatorfrcrange="-2 2"/>
              <inertial mass="0.877" pos="0 0 0.042" diaginertia="0.0019 0.0019 0.00036"/>
              <geom fromto="0 0 0 0 0 0.085" size="0.032"/>
              <body name="arm_link_5" pos="-0.002 0 0.130">
                <joint name="arm_joint_5" axis="0 0 -1" range="-2.9234 2.9234" actuatorfrcrange="-1 1"/>
                <inertial mass="0.251" pos="0 0 0.045" diaginertia="0.00026 0.0002 8.4e-05"/>
                <geom fromto="0 -0.02 0.015 0 0.02 0.015" size="0.028"/>
                <geom fromto="0 0.015 0.04 0 0.012 0.08" size="0.007"/>
                <geom fromto="0 -0.015 0.04 0 -0.012 0.08" size="0.007"/>
                <site name="tool" pos="0 0 0.08"/>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
  <keyframe>
    <key name="home" qpos="0 0.3 1.3 1.5416 0"/>
  </keyframe>
</mujoco>
