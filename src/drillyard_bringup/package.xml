<?xml version="1.0"?>
<package format="3">
  <name>drillyard_bringup</name>
  <version>0.2.0</version>
  <description>Drillyard's launch files and configuration</description>
  <maintainer email="maintainers@drillyard.invalid">Drillyard maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>ament_index_python</exec_depend>
  <exec_depend>drillyard_dmp</exec_depend>
  <exec_depend>drillyard_monitor</exec_depend>
  <exec_depend>drillyard_reach</exec_depend>
  <exec_depend>drillyard_sim</exec_depend>
  <exec_depend>drillyard_valve</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>turtlebot3_dqn</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
