<?xml version="1.0"?>
<package format="3">
  <name>drillyard</name>
  <version>0.2.0</version>
  <description>The Drillyard library and command, with no ROS in them</description>
  <maintainer email="maintainers@drillyard.invalid">Drillyard maintainers</maintainer>
  <license>Apache-2.0</license>

  <!-- pypcd4 and threadpoolctl have no rosdep keys; `make ros` installs them with the rest. -->
  <exec_depend>python-keras-pip</exec_depend>
  <exec_depend>python-tensorflow-pip</exec_depend>
  <exec_depend>python3-click</exec_depend>
  <exec_depend>python3-collada</exec_depend>
  <exec_depend>python3-filelock</exec_depend>
  <exec_depend>python3-gymnasium-pip</exec_depend>
  <exec_depend>python3-h5py</exec_depend>
  <exec_depend>python3-matplotlib</exec_depend>
  <exec_depend>python3-mujoco-pip</exec_depend>
  <exec_depend>python3-numba</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-pil</exec_depend>
  <exec_depend>python3-pydantic</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-tensorboard-pip</exec_depend>
  <exec_depend>python3-tqdm</exec_depend>
  <exec_depend>python3-trimesh-pip</exec_depend>
  <exec_depend>python3-typing-extensions</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <exec_depend>xacro</exec_depend>

  <test_depend>python3-hypothesis</test_depend>
  <test_depend>python3-psutil</test_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
