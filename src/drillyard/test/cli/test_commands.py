import json
import os
import resource
import signal
import time
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from drillyard.cli.main import main
from drillyard.runs.folder import Run
from drillyard.runs.metrics import read_metrics

MANUAL_POLICY = Path(__file__).parents[1] / "manual_policy.npz"

BRIEF = ["--set", "steps=100000", "--set", "validation_period=50000", "--set", "max_steps=100"]
ENDLESS = ["train", "nav", "--out", "run", "--set", "steps=1000000000", "--set", "checkpoint_period=0"]


@pytest.fixture
def invoke(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


def await_checkpoint(process, folder, steps=0):
    """The steps of the first checkpoint beyond these."""
    while True:
        assert process.poll() is None, process.communicate()
        if (folder / "checkpoint.npz").exists() and (
            found := Run(folder).read_checkpoint()[0]["steps"]
        ) > steps:
            return found
        time.sleep(0.05)


def test_from_training_to_a_report_and_an_export(invoke, tmp_path):
    scores = json.loads(invoke("train", "nav", "--stage", 1, "--json", *BRIEF).stdout)
    assert (scores["run"], scores["episodes"]) == ("runs/stage1", 1000)
    run = Run(tmp_path / "runs/stage1")
    assert (run.record.format, run.settings["seed"], run.record.versions["numpy"]) == (2, 0, np.__version__)
    logged = EventAccumulator(str(run.path / "tensorboard")).Reload().Scalars("success_rate")
    assert [point.value for point in logged] == pytest.approx(read_metrics(run.path)["success_rate"])
    assert json.loads(invoke("eval", run.path, "--json").stdout)["success_rate"] == scores["success_rate"]

    assert "already holds a run" in invoke("train", "nav", "--out", run.path).stderr
    assert "runs/stage1-2" in invoke("train", "nav", "--stage", 1, "--seed", 1, *BRIEF).stdout
    assert invoke("report", run.path, "runs/stage1-2").exit_code == 0
    assert Image.open("runs/comparison.gif").n_frames > 20 and Image.open("runs/comparison.png").width > 1000
    assert invoke("export", run.path, "model.keras").exit_code == 0
    exported = json.loads(invoke("eval", "model.keras", "--json").stdout)
    assert exported["success_rate"] == scores["success_rate"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["train", "nav", "--set", "lerning_rate=1"], "did you mean 'learning_rate'"),
        (["train", "nav", "--stage", 7], "stage: should be less than or equal to 4"),
        (["train", "nav", "--world", "blocked.yaml"], "no free start"),
        (["train", "nav", "--world", "absent.yaml"], "cannot read absent.yaml"),
        (["train", "nav", "--start-from", MANUAL_POLICY, "--set", "beams=24"], "wrong shape"),
        (
            ["train", "nav", "--start-from", MANUAL_POLICY, "--set", "hidden_layers=[8]"],
            "that of start_from",
        ),
        (["train", "nav", "--stage", 2, "--world", "random"], "either stage or world"),
        (["eval", MANUAL_POLICY, "--stage", 4, "--world", "random"], "either stage or world"),
        (
            ["train", "nav", "--set", "colour=red"],
            "unknown key 'colour'; the choices are actions, adam_beta2, ",
        ),
        (["train", "nav", "--resume"], "is not a run"),
        (["eval", "cut.npz"], "truncated"),
        (["eval", "cut.h5"], "truncated"),
        (["eval", MANUAL_POLICY, "--set", "beams=24"], "wrong shape"),
        (["eval", MANUAL_POLICY, "--episodes", 0], "episodes: should be from 1"),
        (["report", "."], "is not a run"),
    ],
)
def test_bad_input_gives_one_message_and_status_2(invoke, tmp_path, words, message):
    (tmp_path / "blocked.yaml").write_text("posts: [{center: [0, 0], radius: 1}]\nstart: {position: [0, 0]}")
    (tmp_path / "cut.npz").write_bytes(MANUAL_POLICY.read_bytes()[:5000])
    (tmp_path / "cut.h5").write_bytes(b"\x89HDF\r\n\x1a\n\0\0")
    result = invoke(*words)
    assert result.exit_code == 2 and message in result.stderr and result.stderr.count("\n") == 1
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize("words", [["--help"], ["eval", MANUAL_POLICY, "--stage", 1, "--episodes", 5]])
def test_help_and_eval_do_not_import_tensorflow(command, words):
    process = command(*words, env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"})
    imports = process.communicate()[1]
    assert process.returncode == 0 and " click\n" in imports and "tensorflow" not in imports


def test_a_run_survives_kill_ctrl_c_and_a_full_disk(command, tmp_path):
    run, process = tmp_path / "run", command(*ENDLESS)
    steps = await_checkpoint(process, run, 30_000)
    process.kill()  # it writes checkpoints without a pause, so this is likely to cut one
    process.wait()
    assert Run(run).read_checkpoint()[0]["steps"] >= steps

    process = command(*ENDLESS, "--resume")
    await_checkpoint(process, run, Run(run).read_checkpoint()[0]["steps"])
    process.send_signal(signal.SIGINT)
    assert "drillyard train nav --resume --out run" in process.communicate()[1] and process.returncode == 130

    saved = (run / "checkpoint.npz").read_bytes()
    limit = (len(saved) // 2,) * 2
    process = command(
        *ENDLESS, "--resume", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit)
    )
    errors = process.communicate()[1]
    assert (
        process.returncode == 1 and "cannot write run/checkpoint.npz" in errors and "Traceback" not in errors
    )
    assert (run / "checkpoint.npz").read_bytes() == saved


def test_a_replay_that_the_memory_cannot_hold_gives_one_line(command, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (6 * 10**9,) * 2)

    huge = ("train", "nav", "--set", "replay_memory=50000000")
    for process in (
        command(*huge, preexec_fn=limit),
        command(*huge, "--set", "beams=4096", "--set", "steps=1000000000"),  # 400 GB
    ):
        errors = process.communicate()[1]
        assert process.returncode == 2 and errors.count("\n") == 1 and "replay_memory=50000000" in errors
    assert not (tmp_path / "runs").exists()
