<?xml version="1.0"?>
<package format="3">
  <name>drillyard_ros</name>
  <version>0.2.0</version>
  <description>What Drillyard's nodes share: start-up, parameters, waiting, and feeding the monitor</description>
  <maintainer email="maintainers@drillyard.invalid">Drillyard maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>builtin_interfaces</exec_depend>
  <exec_depend>drillyard</exec_depend>
  <exec_depend>drillyard_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>python3-psutil</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>

  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
