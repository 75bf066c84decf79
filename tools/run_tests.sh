#!/usr/bin/env bash
# The nodes' tests mostly wait, some in real time, so all else runs beside them and gives way. `make test` calls it.
cd "$(dirname "$0")/.." || exit
. tools/env.sh
export ROS_PYTHON_CHECK_FIELDS=1  # as strict with message fields as Humble is
system=src/drillyard_system_tests
sweeps=$system/test/workspace/test_sweep_system.py
nav=src/drillyard/test/nav
released=src/drillyard/test/released
logs="$(mktemp -d)"

# Runs each of these commands in turn, at a low priority. It fails if any did.
lane() {
  local status=0
  trap 'kill $!; exit 1' TERM
  for command in "$@"; do
    nice -n 15 $command & wait $! || status=1
  done
  return "$status"
}

quiet_pytest="pytest -p no:cacheprovider"
lane "make lint" "$quiet_pytest $nav $released" > "$logs/1" 2>&1 &
first=$!
lane "$quiet_pytest --ignore $system --ignore $nav --ignore $released" "$quiet_pytest $sweeps" > "$logs/2" 2>&1 &
second=$!
trap 'kill "$first" "$second" 2> /dev/null; rm -rf "$logs"' EXIT
pytest "$system" --ignore "$sweeps"
status=$?
echo "Waiting for the linters and the other tests"
wait "$first" || status=1
wait "$second" || status=1
cat "$logs"/*
exit "$status"
