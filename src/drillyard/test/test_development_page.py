"""The examples of docs/development.md, applied to a copy of the library."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import drillyard

LIBRARY = Path(drillyard.__file__).resolve().parent
PAGE = (Path(__file__).resolve().parents[3] / "docs/development.md").read_text()
MANUAL_POLICY = Path(__file__).with_name("manual_policy.npz")
USES = """
import json, sys, drillyard
from pathlib import Path
from drillyard.core.errors import InputError
from drillyard.reports.report import write_report

found = {"slider": drillyard.train("slider", "slider", algo="boltzmann", temperature=0.02, target=-2.6)}
found["report"] = [path.name for path in write_report([Path("slider")])]
terms = ["goal_distance", "goal_angle", "front_ranges", "nearest"]
drillyard.train("nav", "nav", observations=terms, stage=1, steps=1, validation_episodes=1, max_steps=5)
policy = drillyard.load_policy("nav")
found["nav"] = [policy.interface.observations.names[-1], policy.input_size]
try:
    drillyard.evaluate(sys.argv[1], 1, observations=terms)
except InputError as error:
    found["refusal"] = str(error)
print(json.dumps(found))
"""


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def apply_examples(library):
    for code in blocks("py"):
        (library / code.partition("\n")[0].removeprefix("# ")).write_text(code)
    for hunk in "".join(blocks("diff")).split("--- ")[1:]:
        name, *lines = hunk.splitlines()
        before, after = ("\n".join(line[1:] for line in lines if line[0] != sign) for sign in "+-")
        source = (library / name).read_text()
        assert source.count(before) == 1, name
        (library / name).write_text(source.replace(before, after))


def test_a_term_an_algorithm_and_a_skill_are_added_as_the_page_says(tmp_path):
    apply_examples(shutil.copytree(LIBRARY, tmp_path / "library/drillyard"))
    env = os.environ | {"PYTHONPATH": str(tmp_path / "library")}
    found = json.loads(
        subprocess.check_output([sys.executable, "-c", USES, MANUAL_POLICY], cwd=tmp_path, env=env)
    )

    # Standing still earns -10, and the best policy about -1.8.
    assert found["slider"]["validation_return"] >= -2.6 and found["slider"]["training_steps"] < 30_000
    assert found["slider"]["mean_return"] == pytest.approx(-2.2, abs=0.6)
    assert found["report"] == ["report.png"]
    assert found["nav"] == ["nearest", 27]
    assert "wrong shape" in found["refusal"]


def test_the_files_and_names_on_an_actions_way_exist():
    rows = re.findall(r"^\| \d \| `(.*?)` \| (.*) \|$", PAGE, re.MULTILINE)
    sources = "".join((LIBRARY / file).read_text() for file, _ in rows)
    names = {part for _, text in rows for name in re.findall("`(.*?)`", text) for part in name.split(".")}
    assert len(rows) == 9
    assert [name for name in names if not re.search(rf"\b{name}\b", sources)] == []
