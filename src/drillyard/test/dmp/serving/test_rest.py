import pytest

from drillyard.arm import load_arm
from drillyard.dmp.serving.rest import JointReading, NoStartState, RestWatch

NOW = 100.0
PERIOD = 0.1


def resting(stamp_at, position_at):
    """Ask a watch that hears the joints every `PERIOD`. The arguments are functions of the time since."""
    arm = load_arm("panda")
    elapsed = 0.0

    def wait_until(is_ready, timeout):
        nonlocal elapsed
        deadline = elapsed + timeout
        while not is_ready() and elapsed < deadline:
            elapsed += PERIOD
            for name in arm.joint_names:
                watch.note(name, JointReading(position_at(elapsed), 0.0, stamp_at(elapsed), elapsed))
        return is_ready()

    watch = RestWatch(arm, wait_until, warn=print)
    return watch.resting(NOW)


def test_a_late_stream_is_waited_for_until_it_shows_the_present():
    joints = resting(lambda time: NOW + time - 2, lambda time: min(time, 1.0))
    assert joints == [1.0] * 7


@pytest.mark.parametrize(
    ("stamp_at", "position_at", "message"),
    [
        (lambda time: NOW + time, lambda time: time, "is moving"),
        (lambda time: NOW, lambda time: 0.0, "is frozen"),
        (lambda time: NOW + time, lambda time: float("nan"), "gives no position"),
    ],
)
def test_an_arm_that_is_not_seen_at_rest_is_refused(stamp_at, position_at, message):
    with pytest.raises(NoStartState, match=message):
        resting(stamp_at, position_at)
