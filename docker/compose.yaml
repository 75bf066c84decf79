# docker compose -f docker/compose.yaml run --rm train
name: drillyard

x-drillyard: &drillyard
  build:
    context: ..
    dockerfile: docker/Dockerfile
  image: drillyard
  stop_signal: SIGINT  # on SIGTERM, ros2 run would not wait for its node
  stop_grace_period: 60s  # for saving a large replay; a robot stops at once
  volumes:
    - ../runs:/data
    - /tmp/.X11-unix:/tmp/.X11-unix:ro

services:
  train:
    <<: *drillyard
    network_mode: none  # so that a simulation cannot reach a real robot
    environment:
      - DISPLAY
      - FASTDDS_BUILTIN_TRANSPORTS=DEFAULT  # shared memory is faster, and every node is in here
    command: ros2 launch drillyard_bringup train.launch.py stage:=${STAGE:-4}

  drive:
    <<: *drillyard
    profiles: [robot]
    network_mode: host
    environment:
      - ROS_DOMAIN_ID
      - FASTDDS_BUILTIN_TRANSPORTS=UDPv4  # shared memory would not reach a user's RViz
    command: ros2 launch drillyard_bringup drive.launch.py
