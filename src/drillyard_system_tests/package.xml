<?xml version="1.0"?>
<package format="3">
  <name>drillyard_system_tests</name>
  <version>0.2.0</version>
  <description>Drillyard's system tests and launch tests, with their helpers</description>
  <maintainer email="maintainers@drillyard.invalid">Drillyard maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>action_msgs</exec_depend>
  <exec_depend>ament_index_python</exec_depend>
  <exec_depend>drillyard</exec_depend>
  <exec_depend>drillyard_msgs</exec_depend>
  <exec_depend>drillyard_ros</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-psutil</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>

  <test_depend>drillyard_bringup</test_depend>
  <test_depend>drillyard_monitor</test_depend>
  <test_depend>launch</test_depend>
  <test_depend>launch_testing</test_depend>
  <test_depend>launch_testing_ros</test_depend>
  <test_depend>python3-packaging</test_depend>
  <test_depend>python3-pytest</test_depend>
  <test_depend>python3-yaml</test_depend>
  <test_depend>rcl_interfaces</test_depend>
  <test_depend>std_srvs</test_depend>
  <test_depend>turtlebot3_dqn</test_depend>
  <test_depend>turtlebot3_msgs</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
