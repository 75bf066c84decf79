"""A run on the user's own arm, whose files are then edited or lost."""

import shutil
import threading

import pytest
import trimesh

from drillyard import jobs, load_policy
from drillyard.arm import load_arm
from drillyard.core.errors import InputError
from drillyard.core.files import write_files
from drillyard.core.yaml_files import read_yaml, write_yaml
from drillyard.envs.episodes import StreamPosition
from drillyard.learn.loop import Observer
from drillyard.reach import presets
from drillyard.reach.settings import ReachSettings
from drillyard.reach.skill import SKILL
from drillyard.reach.task.arm_files import arm_of
from drillyard.reach.task.task import ReachTask
from drillyard.sweep.file import Sweep
from drillyard.sweep.trials import pack, prepare_trials, train_trial

JOINT = """<link name="{1}"><collision><geometry><mesh filename="meshes/cube.stl"/></geometry></collision></link>
<joint name="{1}" type="revolute"><parent link="{0}"/><child link="{1}"/><origin xyz="0 0 0.3"/>
<axis xyz="{2}"/><limit lower="-2" upper="2" velocity="2" effort="50"/></joint>"""
JOINTS = [("base", "a", "0 0 1"), ("a", "b", "0 1 0"), ("b", "c", "0 1 0"), ("c", "d", "0 1 0")]
URDF = f'<robot name="mine"><link name="base"/>{"".join(JOINT.format(*joint) for joint in JOINTS)}</robot>'
BRIEF = {"task": "workspace", "algo": "ddpg", "robots": 16, "steps": 512, "validation_episodes": 4}


@pytest.fixture
def urdf(tmp_path):
    (tmp_path / "arm/meshes").mkdir(parents=True)
    trimesh.creation.box([0.05] * 3).export(tmp_path / "arm/meshes/cube.stl")
    limits = {name: {"max_acceleration": 7} for name in "abcd"}
    write_yaml(tmp_path / "arm/joint_limits.yaml", {"joint_limits": limits})
    (tmp_path / "arm/mine.urdf").write_text(URDF)
    return tmp_path / "arm/mine.urdf"


def half_a_run(urdf, folder):
    stop = threading.Event()

    class Interrupter(Observer):
        def stepped(self, training, step, ended):
            if training.progress.steps >= 256:
                stop.set()

    jobs.Job.new(SKILL, BRIEF | {"robot": str(urdf)}, folder).train(stop, [Interrupter()])
    return folder


def test_a_policy_of_an_arm_that_was_edited_since_is_not_just_refined(urdf, tmp_path, monkeypatch):
    monkeypatch.setattr(presets, "FINE_TUNING_FROM", 0)  # any policy scores well enough
    run = half_a_run(urdf, tmp_path / "run")
    given = {"task": "workspace", "robot": str(urdf), "start_from": str(run)}
    refined = SKILL.configure(given).algorithm.actor_waits
    urdf.write_text(URDF.replace("0 0 0.3", "0 0 0.29"))
    assert (refined, SKILL.configure(given).algorithm.actor_waits) == (1000, 0)


def test_a_run_keeps_its_arm(urdf, tmp_path):
    run = half_a_run(urdf, tmp_path / "run")
    scores = jobs.evaluate(run, 20)
    alone = shutil.copy(run / "policy.npz", tmp_path)
    assert jobs.evaluate(alone, 20) == scores

    urdf.write_text(URDF.replace("0 0 0.3", "0 0 0.1"))
    assert jobs.evaluate(run, 20) == scores
    assert jobs.evaluate(run, 20, robot=shutil.copy(urdf, urdf.with_name("new.urdf"))) != scores
    with pytest.raises(InputError, match="changed since this policy was trained"):
        jobs.evaluate(alone, 20)

    shutil.rmtree(urdf.parent)
    moved = run.rename(tmp_path / "moved")
    assert jobs.evaluate(moved, 20) == scores
    assert load_arm(jobs.open_policy(moved, {}).settings.robot).acceleration_limits.tolist() == [7] * 4
    assert jobs.Job.resumed(SKILL, {}, moved).train().finished


def test_a_run_that_only_names_its_urdf_still_opens(urdf, tmp_path):
    run = half_a_run(urdf, tmp_path / "run")
    scores = jobs.evaluate(run, 20)
    shutil.rmtree(run / "robot")
    write_yaml(run / "run.yaml", read_yaml(run / "run.yaml") | {"inputs": {}})
    assert jobs.evaluate(run, 20) == scores
    assert jobs.Job.resumed(SKILL, {}, run).train().finished


@pytest.mark.timeout(30)
def test_a_run_of_the_first_release_keeps_the_tip_that_it_was_trained_for(urdf, tmp_path):
    run = half_a_run(urdf, tmp_path / "run")
    record = read_yaml(run / "run.yaml")
    del record["settings"]["joint_limits"]
    write_yaml(run / "run.yaml", record | {"inputs": {}})
    frame = """<link name="gripper_frame"/><link name="spare"/>
    <joint name="f" type="fixed"><parent link="d"/><child link="gripper_frame"/><origin xyz="0 0 0.1"/></joint>
    <joint name="s" type="fixed"><parent link="d"/><child link="spare"/></joint></robot>"""
    urdf.write_text(URDF.replace("</robot>", frame))
    assert load_arm(urdf).tool_name == "gripper_frame"
    assert arm_of(jobs.open_policy(run, {}).settings).tool_name == "d"
    assert jobs.Job.resumed(SKILL, {}, run).train().finished


def test_a_stream_goes_on_from_a_place_that_another_arm_left():
    stream = ReachTask(ReachSettings(), 1).stream(StreamPosition(seed=0, purpose=0, block=0, used=1000))
    assert len(stream.take(3)) == 3


def test_a_sweep_carries_the_arm_to_its_workers(urdf, tmp_path):
    file = tmp_path / "sweep.yaml"
    write_yaml(file, {"skill": "reach", "seeds": [0], "settings": BRIEF | {"robot": "arm/mine.urdf"}})
    (trial,) = prepare_trials(Sweep(file, {}), tmp_path / "out")
    assert prepare_trials(Sweep(file, {}), tmp_path / "out") == [trial]
    trimesh.creation.box([0.06] * 3).export(urdf.parent / "meshes/cube.stl")
    with pytest.raises(InputError, match="begun with another robot"):
        prepare_trials(Sweep(file, {}), tmp_path / "out")
    shutil.rmtree(urdf.parent)
    train_trial(pack(trial.folder), str(trial.folder), {}, lambda files: write_files(trial.folder, files))
    assert trial.is_finished and load_policy(trial.folder).kind == "continuous"


@pytest.mark.parametrize(
    "given",
    [
        {"task": "workspace", "box_low": (0, 0, 0.2)},
        {"task": "table", "min_height": 0.3},
        {"reward": "sparse", "direction": "quaternion"},
        {"algo": "sac", "noise": 0.5},
        {"algo": "ddpg", "target_entropy": -3},
    ],
)
def test_a_setting_that_would_have_no_effect_is_refused(given):
    with pytest.raises(InputError, match=f"{list(given)[1]} would have no effect"):
        SKILL.configure(given)


def test_a_sweep_may_set_what_only_some_of_its_variants_use(tmp_path):
    def prepare(algos):
        content = {"skill": "reach", "seeds": [0], "settings": {"noise": 0.5}, "grid": {"algo": algos}}
        write_yaml(tmp_path / "sweep.yaml", content)
        return prepare_trials(Sweep(tmp_path / "sweep.yaml", {}), tmp_path / "out")

    with pytest.raises(InputError, match="noise would have no effect"):
        prepare(["sac"])
    noises = [
        read_yaml(trial.folder / "run.yaml")["settings"].get("noise") for trial in prepare(["sac", "ddpg"])
    ]
    assert noises == [None, 0.5]
