#!/usr/bin/env bash
# The nodes' tests mostly wait, some in real time, so the others run beside them and give way. `make test` calls it.
cd "$(dirname "$0")/.." || exit
. tools/env.sh
export ROS_PYTHON_CHECK_FIELDS=1  # as strict with message fields as Humble is
system=src/drillyard_system_tests
sweeps=$system/test/workspace/test_sweep_system.py
log="$(mktemp)"

run_others() {
  local status=0
  trap 'kill $!; exit 1' TERM
  nice -n 15 pytest --ignore "$system" -p no:cacheprovider & wait $! || status=1
  nice -n 15 pytest "$sweeps" -p no:cacheprovider & wait $! || status=1
  return "$status"
}

run_others > "$log" 2>&1 &
others=$!
trap 'kill "$others" 2> /dev/null; rm -f "$log"' EXIT
pytest "$system" --ignore "$sweeps"
status=$?
echo "Waiting for the other tests"
wait "$others" || status=1
cat "$log"
exit "$status"
