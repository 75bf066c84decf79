import pytest

from drillyard.core.errors import InputError
from drillyard.dmp import DMP, read_demonstration
from drillyard.dmp.serving.store import MotionStore


def test_a_motion_is_kept_with_its_recording_and_replaced_only_on_request(tmp_path, sweep):
    store = MotionStore(tmp_path / "motions")
    store.check_name("sweep", replace=False)
    store.save("sweep", DMP.fit(sweep), recording=sweep)
    assert store.load("sweep").duration == 4
    assert read_demonstration(tmp_path / "motions/sweep.csv").positions == pytest.approx(sweep.positions)
    store.check_name("sweep", replace=True)
    with pytest.raises(InputError, match="set replace"):
        store.check_name("sweep", replace=False)
    with pytest.raises(InputError, match="did you mean 'sweep'"):
        store.load("swep")


@pytest.mark.parametrize("name", ["", "../sweep", "a" * 61])
def test_a_name_is_a_plain_word(tmp_path, name):
    with pytest.raises(InputError, match="1 to 60 letters"):
        MotionStore(tmp_path).load(name)
