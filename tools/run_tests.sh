#!/usr/bin/env bash
# The system tests mostly wait, some in real time, so the library's run beside them and give way. `make test` calls it.
cd "$(dirname "$0")/.." || exit
. tools/env.sh
export ROS_PYTHON_CHECK_FIELDS=1  # as strict with message fields as Humble is
log="$(mktemp)"
nice -n 5 pytest --ignore src/drillyard_system_tests -p no:cacheprovider > "$log" 2>&1 &
library=$!
trap 'kill "$library" 2> /dev/null; rm -f "$log"' EXIT
pytest src/drillyard_system_tests
status=$?
echo "Waiting for the library's tests"
wait "$library" || status=1
cat "$log"
exit "$status"
