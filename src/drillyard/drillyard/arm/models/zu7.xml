<!-- JAKA Zu 7. The capsules enclose the meshes of JAKA's jaka_description. Masses and inertias are estimates
     for an arm of 22 kg. The tool is the origin of joint 6. -->
<mujoco model="zu7">
  <compiler angle="radian"/>
  <default>
    <geom type="capsule" rgba="0.8 0.82 0.85 1"/>
    <joint armature="0.1"/>
  </default>
  <custom>
    <numeric name="max_speed" data="3.14 3.14 3.14 3.14 3.14 3.14"/>
  </custom>
  <worldbody>
    <body name="link_0">
      <geom fromto="-0.0448 -0.04 0.0153 -0.0154 0.0558 0.0149" size="0.0326"/>
      <geom fromto="0.0423 0.0422 0.0148 0.0128 -0.0564 0.0149" size="0.0319"/>
      <geom fromto="0.0661 0.0094 0.0191 0.0377 -0.0401 0.0173" size="0.0342"/>
      <geom fromto="-0.0395 0.0383 0.0177 -0.0658 -0.0046 0.0192" size="0.0349"/>
      <geom fromto="0.0136 0.056 0.0151 -0.0161 -0.0554 0.015" size="0.0318"/>
      <body name="link_1" pos="0 0 0.12015">
        <joint name="joint_1" range="-6.28 6.28"/>
        <inertial mass="3.6" pos="-0.002 0.001 -0.012" diaginertia="0.011 0.011 0.008"/>
        <geom fromto="0.0064 -0.0123 0.0293 0.0127 0.0154 0.0291" size="0.07"/>
        <geom fromto="0.0256 -0.0311 -0.0602 -0.0399 -0.0058 -0.0602" size="0.0413"/>
        <geom fromto="-0.023 0.0259 0.0236 0.0153 0.025 -0.0414" size="0.0595"/>
        <geom fromto="0.0248 0.0274 -0.0024 -0.0242 -0.0071 0.0413" size="0.0578"/>
        <geom fromto="0.0201 -0.0016 -0.0391 -0.0209 0.024 -0.0313" size="0.0609"/>
        <geom fromto="-0.0158 -0.0212 0.0141 -0.0086 -0.024 -0.0448" size="0.0567"/>
        <body name="link_2" pos="0 0 0" quat="1 1 0 0">
          <joint name="joint_2" range="-1.48 4.62"/>
          <inertial mass="10.3" pos="0.18 0 -0.143" diaginertia="0.033 0.37 0.37"/>
          <geom fromto="-0.0003 0.0002 -0.161 0.3608 -0.0005 -0.1612" size="0.0846"/>
          <geom fromto="-0.0005 0 -0.1242 0.3609 -0.0001 -0.124" size="0.0842"/>
          <body name="link_3" pos="0.36 0 0">
            <joint name="joint_3" range="-3.05 3.05"/>
            <inertial mass="4.0" pos="0.14 0.002 -0.025" diaginertia="0.0074 0.095 0.094"/>
            <geom fromto="0.3053 0.0019 0.0207 -0.0157 -0.007 -0.0311" size="0.0577"/>
            <geom fromto="-0.015 0.0208 -0.037 0.2482 0.0173 -0.0352" size="0.0509"/>
            <geom fromto="0.0088 -0.0192 -0.0306 0.3089 0.0003 -0.035" size="0.0583"/>
            <body name="link_4" pos="0.30353 0 -0.11501">
              <joint name="joint_4" range="-1.48 4.62"/>
              <inertial mass="1.3" pos="0 -0.006 0.002" diaginertia="0.0024 0.0018 0.0024"/>
              <geom fromto="0 -0.0264 0.0012 0 0.0148 0.0031" size="0.0593"/>
              <body name="link_5" pos="0 -0.1135 0" quat="1 1 0 0">
                <joint name="joint_5" range="-6.28 6.28"/>
                <inertial mass="1.5" pos="0 -0.003 -0.002" diaginertia="0.0034 0.0021 0.0034"/>
                <geom fromto="0.0001 0.0264 -0.0014 0 -0.0324 -0.0032" size="0.0595"/>
                <body name="link_6" pos="0 0.107 0" quat="1 -1 0 0">
                  <joint name="joint_6" range="-6.28 6.28"/>
                  <inertial mass="0.3" pos="0.002 0.004 -0.021" diaginertia="0.00019 0.00017 0.00026"/>
                  <geom fromto="0.018 -0.0153 -0.0212 -0.0077 0.0215 -0.021" size="0.0285"/>
                  <geom fromto="-0.0192 -0.0137 -0.0213 0.0228 0.0051 -0.021" size="0.0286"/>
                  <geom fromto="-0.0009 -0.0227 -0.0209 -0.0221 0.008 -0.0212" size="0.0289"/>
                  <geom fromto="0.012 0.0235 -0.014 0.0133 0.0244 -0.0263" size="0.0243"/>
                  <site name="tool"/>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
  <keyframe>
    <key name="home" qpos="0 1.57 -1.57 1.57 1.57 0"/>
  </keyframe>
</mujoco>
