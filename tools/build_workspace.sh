#!/usr/bin/env bash
# Builds the workspace on the sourced ROS 2, or else on the rclpy wheels. `make ros` calls it.
set -eo pipefail
cd "$(dirname "$0")/.."
fail() { echo "Error: $*" >&2; exit 2; }
command -v c++ > /dev/null || fail "generating ROS 2 messages needs a C++ compiler (Debian: build-essential)"

if [ -n "$ROS_DISTRO" ]; then
  [ ! -f .venv/.ros-wheels ] ||
    fail ".venv holds ROS 2 wheels, which clash with $ROS_DISTRO; remove .venv, build and install, and try again"
  .venv/bin/python -c 'import rclpy' 2> /dev/null ||
    fail "$(.venv/bin/python -V) cannot import $ROS_DISTRO's rclpy; remove .venv and run: make ros PYTHON=/usr/bin/python3"
elif [ ! .venv/.ros-wheels -nt requirements/ros-wheels.txt ]; then
  echo "No ROS 2 is sourced, so installing the rclpy wheels into .venv"
  .venv/bin/python -m pip --disable-pip-version-check install --quiet --no-deps --require-hashes \
    -r requirements/ros-wheels.txt
  # The wheels name their build machine's header folders.
  headers="$(.venv/bin/python -c 'import numpy, sysconfig; print(sysconfig.get_path("include"), numpy.get_include(), sep=";")')"
  sed -i -E "s|(INTERFACE_INCLUDE_DIRECTORIES )\".*\"|\1\"$headers\"|" .venv/share/*/cmake/*generator_pyExport.cmake
  touch .venv/.ros-wheels
fi

# Only what lies under the workspace may be seen while it is built, even if it is sourced in this shell.
for name in AMENT_PREFIX_PATH CMAKE_PREFIX_PATH COLCON_PREFIX_PATH PYTHONPATH; do
  export "$name=$(tr : '\n' <<< "${!name}" | grep -vF -e "$PWD/install" -e "$PWD/build" | paste -sd:)"
done
. .venv/bin/activate
options=()
stand_ins=(tools/interfaces/*/)
if [ -f .venv/.ros-wheels ]; then
  export AMENT_PREFIX_PATH="$PWD/.venv" CMAKE_PREFIX_PATH="$PWD/.venv"
  options=(-DCMAKE_PROJECT_INCLUDE="$PWD/tools/quick_build.cmake")  # it suits these pinned generators
  # A sourced ROS 2 gets none of these: its Nav2 may be installed later, and has other fields on Humble.
  stand_ins+=(tools/nav2_interfaces/*/)
  # The wheels shuffle LD_LIBRARY_PATH, so an overlay's real package would lose to a stand-in at random.
  sed -i 's|= list(ld_path_set)|= list(dict.fromkeys([*ld_path_parts, *sorted(ld_path_set)]))|' \
    .venv/lib/python*/site-packages/ros_wheels_bootstrapper/__init__.py
fi

# A stand-in is built only where ROS 2 lacks the real package, which it would otherwise hide.
paths=(src)
for folder in "${stand_ins[@]}"; do
  python -c "import $(basename "$folder")" 2> /dev/null || paths+=("$folder")
done
echo "Building the workspace (a few minutes the first time)"
colcon build --base-paths "${paths[@]}" --cmake-args --no-warn-unused-cli -Wno-dev -DBUILD_TESTING=OFF \
  -DPython3_EXECUTABLE="$PWD/.venv/bin/python" -DPYTHON_EXECUTABLE="$PWD/.venv/bin/python" "${options[@]}"
echo "Done. In each shell: . tools/env.sh"
