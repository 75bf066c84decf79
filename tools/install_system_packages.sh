#!/usr/bin/env bash
# What pip cannot give on Debian and Ubuntu: a compiler for messages, software rendering for Gazebo's lidar,
# and Qt's libraries. As root it installs them; otherwise it says how.
set -euo pipefail
command -v dpkg-query > /dev/null || exit 0
missing=()
for name in g++ git iproute2 fonts-dejavu-core libdbus-1-3 libegl1 libegl-mesa0 libfontconfig1 libgl1 \
  libgl1-mesa-dri libglib2.0-bin libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 libxkbcommon-x11-0; do
  [ "$(dpkg-query --show --showformat '${db:Status-Status}' "$name" 2> /dev/null)" = installed ] || missing+=("$name")
done
if [ ${#missing[@]} = 0 ]; then
  exit 0
elif [ "$(id -u)" = 0 ]; then
  echo "Installing ${missing[*]}"
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install --yes -qq --no-install-recommends "${missing[@]}" > /dev/null
else
  echo "Windows, Gazebo or the build may fail without: sudo apt-get install ${missing[*]}" >&2
fi
