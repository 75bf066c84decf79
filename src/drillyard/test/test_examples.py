"""Every script in examples/ runs, from an empty folder."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).resolve().parents[3] / "examples"
SB3_EXAMPLE = EXAMPLES / "stable_baselines3_model.py"
OTHERS = sorted(set(EXAMPLES.glob("*.py")) - {SB3_EXAMPLE})


def output_of(python, script, folder):
    result = subprocess.run([python, script], cwd=folder, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("script", OTHERS, ids=lambda script: script.name)
def test_an_example_runs_and_prints_its_result(script, tmp_path):
    assert re.search(r"\d", output_of(sys.executable, script, tmp_path))


def test_stable_baselines3_learns_through_the_adapter_and_is_scored(sb3_python, tmp_path):
    output = output_of(sb3_python, SB3_EXAMPLE, tmp_path)
    assert float(re.search(r"PPO reaches ([\d.]+)%", output)[1]) > 50
