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
# Lets this shell's ros2 and RViz see our simulations, which stay on this host. Fast DDS needs nothing.
if [ "${RMW_IMPLEMENTATION:-}" = rmw_zenoh_cpp ] &&
  [ -z "${ZENOH_CONFIG_OVERRIDE:-}${ZENOH_SESSION_CONFIG_URI:-}${ZENOH_ROUTER_CONFIG_URI:-}" ]; then
  _scout=scouting/multicast
  export ZENOH_CONFIG_OVERRIDE="$_scout/enabled=true;$_scout/interface=\"127.0.0.1\";$_scout/address=\"224.0.0.224:7449\""
elif [ "${RMW_IMPLEMENTATION:-}" = rmw_cyclonedds_cpp ] && [ "${ROS_DISTRO:-}" = humble ]; then
  # Listen on the usual ports, as later releases do. The user's own settings come after ours, and so win.
  _ports="<CycloneDDS><Domain><Discovery><ParticipantIndex>auto</ParticipantIndex>"
  _ports="$_ports<MaxAutoParticipantIndex>119</MaxAutoParticipantIndex></Discovery></Domain></CycloneDDS>,"
  CYCLONEDDS_URI="${CYCLONEDDS_URI:-}"
  export CYCLONEDDS_URI="$_ports${CYCLONEDDS_URI#"$_ports"}"
fi
unset _drillyard _setup _scout _ports
