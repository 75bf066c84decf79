#!/usr/bin/env bash
# The nodes' tests mostly wait, some in real time, so the others run beside them and give way. `make test` calls it.
cd "$(dirname "$0")/.." || exit
. tools/env.sh
export ROS_PYTHON_CHECK_FIELDS=1  # as strict with message fields as Humble is
system=src/drillyard_system_tests
sweeps=$system/test/workspace/test_sweep_system.py
log="$(mktemp)"

nice -n 15 pytest --ignore "$system" -p no:cacheprovider > "$log" 2>&1 &
library=$!
trap 'kill "$library" 2> /dev/null; rm -f "$log"' EXIT
status=0
pytest "$system" --ignore "$sweeps" || status=1
pytest "$sweeps" -p no:cacheprovider || status=1
echo "Waiting for the library's tests"
wait "$library" || status=1
cat "$log"
exit "$status"
