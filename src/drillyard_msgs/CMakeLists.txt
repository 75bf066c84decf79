cmake_minimum_required(VERSION 3.16)
project(drillyard_msgs)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(action_msgs REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(nav_msgs REQUIRED)
find_package(sensor_msgs REQUIRED)
find_package(trajectory_msgs REQUIRED)

rosidl_generate_interfaces(${PROJECT_NAME}
  msg/Curve.msg
  msg/Curves.msg
  msg/Reply.msg
  srv/ResetRobots.srv
  srv/StepRobots.srv
  srv/PlaceRobot.srv
  action/DriveTo.action
  msg/Box.msg
  msg/Sphere.msg
  msg/ViaPoint.msg
  srv/LearnMotion.srv
  srv/StopRecording.srv
  action/PlanMotion.action
  srv/ResetValve.srv
  srv/StepValve.srv
  action/TurnValve.action
  action/Reach.action
  DEPENDENCIES action_msgs geometry_msgs nav_msgs sensor_msgs trajectory_msgs
)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
