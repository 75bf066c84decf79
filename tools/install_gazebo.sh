#!/usr/bin/env bash
# Installs Gazebo from conda-forge into .gazebo, unless one with Python bindings is found. `make gazebo` calls it.
# With --if-possible, a machine that has no conda is not an error.
set -euo pipefail
cd "$(dirname "$0")/.."
if [ -e .gazebo/.unfinished ]; then
  rm -rf .gazebo
elif .venv/bin/python -c 'from drillyard.nav.sim.gazebo.install import find_gazebo; find_gazebo()' 2> /dev/null; then
  exit 0
fi
. tools/conda.sh
find_conda Gazebo "$@"
echo "Installing Gazebo into .gazebo (3 GB, once)"
trap '[ ! -d .gazebo ] || touch .gazebo/.unfinished' EXIT
"$conda" create --yes --quiet --prefix "$PWD/.gazebo" --override-channels --channel conda-forge \
  --file requirements/gazebo.txt
trap - EXIT
