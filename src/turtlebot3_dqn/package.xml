<?xml version="1.0"?>
<package format="3">
  <name>turtlebot3_dqn</name>
  <version>0.2.0</version>
  <description>The TurtleBot3 manual's DQN nodes, and a driver for the real robot</description>
  <maintainer email="maintainers@drillyard.invalid">Drillyard maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>builtin_interfaces</exec_depend>
  <exec_depend>drillyard</exec_depend>
  <exec_depend>drillyard_monitor</exec_depend>
  <exec_depend>drillyard_msgs</exec_depend>
  <exec_depend>drillyard_ros</exec_depend>
  <exec_depend>drillyard_sim</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>lifecycle_msgs</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>turtlebot3_msgs</exec_depend>

  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
