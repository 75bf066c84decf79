# Source this, in bash or zsh, for a shell with .venv and the built workspace: . tools/env.sh
_drillyard="$(cd "$(dirname "${BASH_SOURCE[0]:-$0}")/.." > /dev/null && pwd)"
if [ -f "$_drillyard/.venv/bin/activate" ]; then
  . "$_drillyard/.venv/bin/activate"
else
  echo "There is no .venv yet: run 'make ros', or 'make setup' for the library alone." >&2
fi
if [ -f "$_drillyard/.venv/.ros-wheels" ]; then
  export AMENT_PREFIX_PATH="$_drillyard/.venv${AMENT_PREFIX_PATH:+:$AMENT_PREFIX_PATH}"
  export CMAKE_PREFIX_PATH="$_drillyard/.venv${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}"
fi
_setup="$_drillyard/install/setup.$([ -n "${ZSH_VERSION:-}" ] && echo zsh || echo bash)"
if [ -f "$_setup" ]; then
  . "$_setup"
fi
unset _drillyard _setup
