<?xml version="1.0"?>
<package format="3">
  <name>drillyard_reach</name>
  <version>0.2.0</version>
  <description>Nodes that train an arm to reach targets, and run the policy on a real or simulated arm</description>
  <maintainer email="maintainers@drillyard.invalid">Drillyard maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>drillyard</exec_depend>
  <exec_depend>drillyard_msgs</exec_depend>
  <exec_depend>drillyard_ros</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>

  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
