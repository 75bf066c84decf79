<?xml version="1.0"?>
<package format="3">
  <name>bond</name>
  <version>0.1.0</version>
  <description>A stand-in with the heartbeat that Nav2's lifecycle manager expects</description>
  <maintainer email="maintainers@drillyard.invalid">Drillyard maintainers</maintainer>
  <license>Apache-2.0</license>

  <buildtool_depend>ament_cmake</buildtool_depend>
  <buildtool_depend>rosidl_default_generators</buildtool_depend>
  <depend>std_msgs</depend>
  <exec_depend>rosidl_default_runtime</exec_depend>
  <member_of_group>rosidl_interface_packages</member_of_group>

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
