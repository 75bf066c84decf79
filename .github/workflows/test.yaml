name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  wheels:
    name: make test, on the rclpy wheels and Gazebo
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    env:
      DRILLYARD_REQUIRE_GAZEBO: 1
      DRILLYARD_REQUIRE_SB3: 1
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
      - uses: mamba-org/setup-micromamba@v2
      - run: sudo bash tools/install_system_packages.sh
      - run: make test

  colcon:
    name: colcon test, on ${{ matrix.distro }}
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        distro: [humble, jazzy, lyrical]
    container: ros:${{ matrix.distro }}-ros-base
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - run: apt-get update && apt-get install --yes make python3-venv
      - name: Build
        run: |
          # shellcheck source=/dev/null
          source "/opt/ros/$ROS_DISTRO/setup.bash"
          make ros ray .venv/.dev
      - name: Test
        run: |
          # shellcheck source=/dev/null
          source "/opt/ros/$ROS_DISTRO/setup.bash"
          source tools/env.sh
          python -c 'import launch_testing_ros'  # or the launch tests would be skipped
          colcon test --executor sequential --packages-select drillyard drillyard_dmp drillyard_ros drillyard_system_tests
          colcon test-result --verbose | tee results.txt
          grep --quiet --extended-regexp '^Summary: [1-9][0-9]* tests' results.txt
